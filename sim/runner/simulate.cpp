#include "runner/simulate.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <set>
#include <type_traits>

#include "models/stand_in.hpp"
#include "models/system.hpp"
#include "runner/accounting.hpp"
#include "runner/host.hpp"
#include "runner/image.hpp"
#include "runner/processes.hpp"
#include "runner/replay.hpp"
#include "runner/result_json.hpp"
#include "runner/value_checks.hpp"
#include "runner/yardsticks.hpp"
#include "stridesim/memory.hpp"
#include "stridesim/npu.hpp"

// SystemC's library refers to this entry point. A program that starts through it brings its own.
extern "C" [[gnu::weak]] int sc_main(int /*argc*/, char** /*argv*/) { return EXIT_FAILURE; }

namespace stridesim::runner {
namespace {

/// One NPU, its memory and its host.
struct Platform : sc_core::sc_module {
  Platform(const sc_core::sc_module_name& name, const Program& program, Mode mode)
      : sc_module(name),
        memory("memory", program.hardware(), program.code().memory_bytes, mode),
        npu("npu", program.hardware(), mode),
        host("host", npu.install(program)) {
    npu.memory.bind(memory.socket);
    npu.system().allow_running_ahead();
    host.socket.bind(npu.registers);
    npu.interrupt.bind(interrupt);
    host.interrupt.bind(interrupt);
  }

  Memory memory;
  Npu npu;
  Host host;
  sc_core::sc_signal<bool> interrupt{"interrupt"};
};

void require_fresh_kernel() {
  if (can_simulate()) return;
  throw Error("",
              "SystemC elaborates once, and this process has a platform already; simulate before "
              "making any SystemC object");
}

/// Adds an interval for each instruction of a part that began at `first_cycle`.
void add_activity(const isa::Program& part, const models::Timeline& timeline, int64_t first_cycle,
                  std::span<Activity> cores, std::vector<Interval>& layer_extents) {
  std::vector<Activity> added(cores.size());
  for (std::size_t i = 0; i < timeline.size(); ++i) {
    const isa::Instruction& instruction = part.instructions[i];
    const auto add = [&](Track unit, models::Span span) {
      added[instruction.core][unit].push_back(
          {first_cycle + span.begin, first_cycle + span.end, instruction.layer});
    };
    add(track_of(isa::queue_of(instruction.operation)), {timeline[i].start, timeline[i].end});
    if (timeline[i].slice.span.cycles() > 0) add(Track::slice, timeline[i].slice.span);
    if (timeline[i].pad.span.cycles() > 0) add(Track::pad, timeline[i].pad.span);
  }
  layer_extents.resize(std::max(layer_extents.size(), part.layers.size()));
  for (std::size_t core = 0; core < cores.size(); ++core) {
    widen_extents(layer_extents, added[core]);
    // A queue starts its instructions in program order, but two queues share the slice and pad
    // units.
    for (const Track unit : {Track::slice, Track::pad})
      std::ranges::stable_sort(added[core][unit], {}, &Interval::start);
    for (const Track unit : all_of<Track>())
      std::ranges::copy(added[core][unit], std::back_inserter(cores[core][unit]));
  }
}

/// What the host installs. The parts of a program that streams follow an empty one.
Program installed(const isa::Program& program, const isa::Hardware& hardware) {
  if (!program.stream)
    return {std::shared_ptr<const isa::Program>(std::shared_ptr<void>(), &program),
            Hardware(hardware)};
  return {std::make_shared<const isa::Program>(isa::Program{.memory_bytes = program.memory_bytes}),
          Hardware(hardware)};
}

/// The whole result of a timing-only run without activity.
Result result_of(const isa::Program& program, const isa::Hardware& hardware,
                 std::vector<LayerResult> layers, std::vector<CoreUse> cores) {
  const LowerBound bound = lower_bound_of(program, hardware);
  const Counters total = total_of(layers);
  return {.workload = program.workload,
          .lowering = program.lowering,
          .precision = program.precision,
          .hardware = hardware,
          .objective = program.objective,
          .total = total,
          .layers = std::move(layers),
          .cores = std::move(cores),
          .lower_bound_cycles = bound.cycles,
          .lower_bound_by = bound.set_by};
}

template <class Plain>
void append_bytes(std::string& bytes, const Plain& plain) {
  static_assert(std::is_trivially_copyable_v<Plain>);
  bytes.append(reinterpret_cast<const char*>(&plain), sizeof plain);
}

template <class Plain>
void take_bytes(std::string_view& bytes, Plain& plain) {
  std::memcpy(&plain, bytes.data(), sizeof plain);
  bytes.remove_prefix(sizeof plain);
}

std::string serialise_counters(const Result& result) {
  std::string bytes;
  for (const LayerResult& layer : result.layers) append_bytes(bytes, layer.counters);
  for (const CoreUse& core : result.cores) append_bytes(bytes, core);
  return bytes;
}

Result with_counters(const isa::Program& program, const isa::Hardware& hardware,
                     std::string_view bytes) {
  std::vector<LayerResult> layers;
  for (const isa::Layer& layer : program.layers)
    take_bytes(bytes, layers.emplace_back(LayerResult{layer}).counters);
  std::vector<CoreUse> cores(hardware.system_cores);
  for (CoreUse& core : cores) take_bytes(bytes, core);
  return result_of(program, hardware, std::move(layers), std::move(cores));
}

class Simulation {
 public:
  Simulation(const isa::Program& program, const isa::Hardware& hardware, const RunOptions& options)
      : program_(program),
        hardware_(hardware),
        options_(options),
        platform_("platform", installed(program, hardware),
                  options.inputs ? Mode::values : Mode::timing_only),
        recorder_(hardware.line_bytes()),
        tensors_(program, hardware, platform_.memory.bytes()),
        accounts_(program, hardware),
        activity_(hardware.system_cores) {
    if (options.inputs) {
      write_image(program, *options.inputs, platform_.memory.bytes());
      warnings_ = check_operands(program, *options.inputs);
    }
    if (!program.stream) platform_.npu.system().on_progress(options.progress);
    if (!options.on_memory_trace) return;
    platform_.memory.on_access([this](const tlm::tlm_generic_payload& access) {
      const models::TimedBytes timed(access);
      if (timed.count > 0) recorder_.add(access.is_write(), timed.address, timed.count);
    });
  }

  Result run() {
    if (program_.stream) sc_core::sc_start();
    program_.for_each_part([this](const isa::Program& part) { run_part(part); });

    Result result = result_of(program_, hardware_, accounts_.layers(), accounts_.cores());
    if (options_.inputs) {
      result.outputs = read_outputs(program_, platform_.memory.bytes());
      result.warnings = warnings_;
      for (const int64_t layer : overflowed_layers_)
        result.warnings.push_back(check_overflow(program_.layers[layer]));
    }
    if (options_.with_activity) {
      for (const Activity& core : activity_) result.activity.push_back(coarsened(core, cycles_));
      result.layer_extents = layer_extents_;
    }
    if (options_.on_instructions) options_.on_instructions(result, activity_);
    if (shows_tensors()) options_.on_tensors(tensors_);
    if (options_.on_memory_trace) options_.on_memory_trace(recorder_.text());
    return result;
  }

 private:
  bool shows_tensors() const { return options_.inputs && options_.on_tensors; }

  void run_part(const isa::Program& part) {
    models::System& system = platform_.npu.system();
    if (shows_tensors())
      system.on_retirement(std::bind_front(&SimulatedTensors::mirror, &tensors_, std::cref(part)));
    if (program_.stream) system.run_part(part);
    sc_core::sc_start();
    const models::RunReport& report = system.report();
    if (report.fault) throw Error("", *report.fault, report.fault_grounds);
    ensure(platform_.host.status() == Status::done, "the NPU never raised its interrupt");

    accounts_.add(part, report.timeline);
    for (std::size_t i = 0; i < report.timeline.size(); ++i) {
      if (report.timeline[i].overflowed) overflowed_layers_.insert(part.instructions[i].layer);
    }
    if (options_.with_activity || options_.on_instructions)
      add_activity(part, report.timeline, cycles_, activity_, layer_extents_);
    cycles_ += report.cycles;
    if (!program_.stream) return;
    for (Activity& core : activity_) core = coarsened(core, cycles_);
    if (options_.progress)
      options_.progress(static_cast<double>(part.layers.size() - 1) /
                        static_cast<double>(program_.layers.size()));
  }

  const isa::Program& program_;
  const isa::Hardware& hardware_;
  const RunOptions& options_;
  Platform platform_;
  TraceRecorder recorder_;
  SimulatedTensors tensors_;
  Accounts accounts_;
  std::vector<Activity> activity_;  ///< By core.
  std::vector<Interval> layer_extents_;
  std::vector<std::string> warnings_;
  std::set<int64_t> overflowed_layers_;
  int64_t cycles_ = 0;
};

}  // namespace

Result simulate_here(const isa::Program& program, const isa::Hardware& hardware,
                     const RunOptions& options) {
  require_fresh_kernel();
  if (options.on_instructions) program.require_whole("a trace of every instruction");
  return Simulation(program, hardware, options).run();
}

Result simulate(const isa::Program& program, const isa::Hardware& hardware,
                const RunOptions& options) {
  // This process knows all of such a result but its counters, and sending the rest is slow.
  const bool only_counts = !options.inputs && !options.with_activity;
  std::string bytes;
  run_in_processes(
      1,
      [&](int64_t /*job*/) {
        const Result result = simulate_here(program, hardware, options);
        return only_counts ? serialise_counters(result) : serialise(result);
      },
      [&](int64_t /*job*/, const Outcome& outcome) { bytes = outcome.value(); });
  return only_counts ? with_counters(program, hardware, bytes) : deserialise(bytes);
}

bool can_simulate() {
  return sc_core::sc_get_status() == sc_core::SC_ELABORATION &&
         sc_core::sc_get_top_level_objects().empty();
}

}  // namespace stridesim::runner
