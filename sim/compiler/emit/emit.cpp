#include "compiler/emit/emit.hpp"

#include <map>
#include <utility>

#include "base/strided.hpp"
#include "compiler/bounds/bounds.hpp"
#include "compiler/emit/memory_map.hpp"
#include "compiler/emit/split.hpp"
#include "compiler/emit/step.hpp"
#include "compiler/emit/tile_limit.hpp"
#include "compiler/steps/kept_tensors.hpp"
#include "isa/program/port.hpp"

namespace stridesim::compiler {
namespace {

isa::Segment segment_of(const isa::Port& port, const graph::Constant& content) {
  int64_t bytes = bytes_of(port.type);
  for (std::size_t axis = 0; axis < port.pitches.size(); ++axis)
    bytes += (port.stored_shape()[axis] - 1) * port.pitches[axis];
  return {port.address, bytes, [port, content](std::span<std::byte> memory) {
            const Tensor stored = content.get().converted(port.type);
            for (const StridedCopy& copy : copies_of(port, isa::Direction::to_memory))
              perform(copy, stored.data(), memory.data());
          }};
}

std::vector<CoreEmitter> emitters_for(const isa::Hardware& hardware, ProgramWriter& writer) {
  std::vector<CoreEmitter> cores;
  cores.reserve(hardware.system_cores);
  for (std::int32_t core = 0; core < hardware.system_cores; ++core)
    cores.push_back({{hardware, writer, core}});
  return cores;
}

class Emitter {
 public:
  Emitter(const graph::Graph& graph, const Outline& outline, const isa::Hardware& hardware,
          ProgramWriter& writer)
      : graph_(graph),
        outline_(outline),
        sram_bytes_(usable_sram_bytes(hardware)),
        memory_(outline, hardware),
        cores_(emitters_for(hardware, writer)),
        assembler_(cores_[0].assembler),
        shares_(outline, hardware),
        was_kept_(outline.storages.size()) {
    for (const graph::SourceNode& source : graph.sources) {
      if (source.folded_into) folded_[*source.folded_into].push_back(source.name);
    }
  }

  isa::Program run(const schedule::Schedule& schedule) && {
    add_memory();
    for (const OutlineLayer& layer : outline_.layers) {
      for (const Step& step : layer.steps) steps_.push_back(&step);
    }
    for_each_layer(schedule, [&](const schedule::Layer& layer) {
      for (const schedule::Step& step : layer.steps) scheduled_.push_back(&step);
    });
    for (const schedule::Group& group : schedule.groups) add_group(group);
    pass_views();
    ensure(next_layer() == outline_.layers.size(), "a schedule lacks a layer");

    isa::Program& program = assembler_.program();
    add_bounds(graph_, values_on_chip(), assembler_.hardware(), program);
    add_tensors();
    assembler_.writer().finish_part();
    return std::move(program);
  }

 private:
  void add_memory() {
    isa::Program& program = assembler_.program();
    program.memory_bytes = memory_.bytes;
    for (const graph::Terminal& input : graph_.inputs) {
      if (input.preset) {
        program.segments.push_back(segment_of(port(input), *input.preset));
      } else {
        program.inputs.push_back(port(input));
      }
    }
    for (const graph::Terminal& output : graph_.outputs) program.outputs.push_back(port(output));
    for (std::size_t id = 0; id < outline_.storages.size(); ++id) {
      const Storage& storage = outline_.storages[id];
      if (storage.fill)
        program.segments.push_back({memory_.addresses[id], storage.bytes, storage.fill});
    }
  }

  void add_tensors() {
    std::vector<std::optional<isa::Port>>& tensors = assembler_.program().tensors;
    tensors.resize(outline_.views.size());
    for (std::size_t id = 0; id < tensors.size(); ++id) {
      const std::optional<View>& view = outline_.views[id];
      if (!view || graph_.values[id].constant) continue;
      tensors[id] = port_of(was_kept_[view->storage] ? view->placed({isa::Space::sram}) : *view, "",
                            view->type);
    }
  }

  isa::Port port(const graph::Terminal& terminal) const {
    return port_of(outline_.views[terminal.value].value(), terminal.name, terminal.model_type);
  }

  isa::Port port_of(const View& view, const std::string& name, ElementType model_type) const {
    const int64_t address = memory_.addresses[view.storage] + view.address;
    isa::Port port{name, view.shape, model_type, view.type, address, view.pitches};
    if (view.planes) {
      const View blocked = view.split(view.planes->axis, view.planes->channels);
      port.pitches = blocked.pitches;
      port.blocked_shape = blocked.shape;
    }
    return port;
  }

  void begin_layer(int64_t id) {
    const graph::SourceNode& source = graph_.sources[id];
    std::vector<isa::Layer>& layers = assembler_.program().layers;
    layers.push_back({source.name, source.op, source.macs, source.lowering, folded_[id]});
    layers.back().peak_sram_bytes = kept_.bytes();
    layers.back().may_overflow = source.may_overflow;
  }

  std::size_t next_layer() { return assembler_.program().layers.size(); }

  /// A schedule leaves out the layers that only make views.
  void pass_views() {
    while (next_layer() < outline_.layers.size() && outline_.layers[next_layer()].steps.empty()) {
      begin_layer(outline_.layers[next_layer()].source);
    }
  }

  void add_group(const schedule::Group& group) {
    std::vector<GroupMember> members;
    for (const schedule::Layer& scheduled : group.layers) {
      pass_views();
      const std::size_t index = next_layer();
      const OutlineLayer& layer = outline_.layers.at(index);
      ensure(layer.name == scheduled.name, "a schedule is for another network");
      begin_layer(layer.source);
      const std::vector<Step>& steps = layer.steps;
      for (std::size_t i = 0; i < steps.size(); ++i)
        members.push_back({steps[i], scheduled.steps.at(i), static_cast<int64_t>(index)});
    }
    try {
      const std::span<const GroupMember> all = members;
      if (group.stripes == 1) return add_each(all);
      const std::size_t prologue = outline_.layers[all.front().layer].prologue;
      const std::size_t epilogue = outline_.layers[all.back().layer].epilogue;
      add_each(all.first(prologue));
      add_together(all.subspan(prologue, all.size() - prologue - epilogue), group.stripes);
      add_each(all.last(epilogue));
    } catch (const Error& error) {
      throw NodeRefusal(graph_, outline_.layers[members.front().layer].source, error);
    }
  }

  void add_each(std::span<const GroupMember> members) {
    for (const GroupMember& member : members) add_together({&member, 1}, 1);
  }

  /// Their tensors all keep their places until the last has finished.
  void add_together(std::span<const GroupMember> members, int64_t stripes) {
    for (const GroupMember& member : members) {
      keep(kept_, member.step);
      was_kept_[member.step.result] = member.scheduled.result != schedule::Home::memory;
    }
    std::vector<Range> tensors;
    for (const GroupMember& member : members) {
      for_each_view(member.step.work, [&](const View& view) {
        if (kept_.holds(view.storage)) tensors.push_back(kept_.range_of(view.storage, sram_bytes_));
      });
    }
    const std::span<CoreEmitter> cores =
        std::span(cores_).first(members.front().scheduled.split.cores);
    BufferAllocator& buffers = cores[0].buffers;
    const Range preferred = room_between(ends_with_next(members));
    for (CoreEmitter& core : cores)
      core.buffers.begin_step(room_between(kept_.ends()), preferred, tensors);
    const Places places{[&](StorageId id) -> Place {
                          if (!kept_.holds(id)) return {isa::Space::memory, memory_.addresses[id]};
                          return {isa::Space::sram, kept_.range_of(id, sram_bytes_).first};
                        },
                        memory_.addresses};
    if (stripes > 1) {
      emit_group(assembler_, buffers, outline_, members, stripes, places);
    } else if (cores.size() > 1) {
      emit_split(cores, shares_.of(std::ssize(cores)), members.front(), places);
    } else {
      add_whole(members.front(), places);
    }
    assembler_.writer().exchange();
    for (const GroupMember& member : members) {
      int64_t& peak_bytes = assembler_.program().layers[member.layer].peak_sram_bytes;
      peak_bytes = std::max(peak_bytes, kept_.bytes() + buffers.bytes());
    }
    for (const GroupMember& member : members) kept_.finish(member.step);
  }

  void keep(KeptTensors& kept, const Step& step) {
    const schedule::Step& scheduled = *scheduled_[step.time];
    kept.add(step, scheduled.result, outline_.storages,
             shares_.part_of_result(step, scheduled.result, scheduled.split.cores));
  }

  Range room_between(KeptTensors::Ends ends) const {
    return {ends.low_bytes, sram_bytes_ - ends.bytes()};
  }

  /// A next step on another unit can work beside these if its result is clear of their buffers.
  KeptTensors::Ends ends_with_next(std::span<const GroupMember> members) {
    const KeptTensors::Ends ends = kept_.ends();
    const Step& last = members.back().step;
    const std::size_t next = last.time + 1;
    if (next >= steps_.size() || worker_of(steps_.at(next)->work) == worker_of(last.work))
      return ends;
    KeptTensors later = kept_;
    for (const GroupMember& member : members) later.finish(member.step);
    keep(later, *steps_[next]);
    return {std::max(ends.low_bytes, later.ends().low_bytes),
            std::max(ends.high_bytes, later.ends().high_bytes)};
  }

  void add_whole(const GroupMember& member, const Places& places) {
    const Work work = placed(member.step.work, places.of);
    const StepEmitter emitter(assembler_, work, member.scheduled.plan);
    emitter.add_weights(work);
    assembler_.set_layer(member.layer);
    assembler_.writer().with_mirror(places.mirror_of(member.step.result, outline_), [&] {
      emitter.emit(work, {}, cores_[0].buffers.place(emitter.buffers()));
    });
  }

  std::vector<bool> values_on_chip() const {
    std::vector<bool> on_chip;
    for (const std::optional<View>& view : outline_.views) {
      on_chip.push_back(view && was_kept_[view->storage]);
    }
    return on_chip;
  }

  const graph::Graph& graph_;
  const Outline& outline_;
  int64_t sram_bytes_;
  MemoryMap memory_;
  std::vector<CoreEmitter> cores_;
  Assembler& assembler_;  ///< The first core's.
  AllShares shares_;
  KeptTensors kept_;
  std::vector<const Step*> steps_;                      ///< By time.
  std::vector<const schedule::Step*> scheduled_;        ///< By time.
  std::vector<bool> was_kept_;                          ///< By storage.
  std::map<int64_t, std::vector<std::string>> folded_;  ///< Names, by the source that took them.
};

}  // namespace

isa::Program emit(const graph::Graph& lowered, const Outline& outline,
                  const schedule::Schedule& schedule, const isa::Hardware& hardware,
                  const PartSizes& sizes) {
  require_tiles_within_limit(outline, schedule, hardware);
  ProgramWriter writer(sizes.whole_instructions);
  isa::Program program = Emitter(lowered, outline, hardware, writer).run(schedule);
  if (!writer.has_overflowed()) return program;
  program.stream = [=](const PartReader& reader) {
    ProgramWriter parts(sizes.part_instructions, reader);
    Emitter(lowered, outline, hardware, parts).run(schedule);
  };
  return program;
}

}  // namespace stridesim::compiler
