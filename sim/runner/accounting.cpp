#include "runner/accounting.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

#include "base/error.hpp"
#include "isa/cost/cost.hpp"

namespace stridesim::runner {
namespace {

using isa::Queue;
using models::Record;

/// The engine, any unit that works from SRAM to SRAM, and then those that feed and drain them.
constexpr auto kOrderOfBlame = [] {
  constexpr std::array kLast{Queue::output, Queue::move, Queue::load, Queue::weights, Queue::store};
  std::array<Queue, kCount<Queue>> order{Queue::conv};
  const auto others = std::ranges::copy_if(all_of<Queue>(), order.begin() + 1, [&](Queue queue) {
    return queue != Queue::conv && std::ranges::count(kLast, queue) == 0;
  });
  std::ranges::copy(kLast, others.out);
  return order;
}();

// Spreads the three causes evenly over the instruction. Each span takes a difference of running
// totals, so the spans add up exactly however the instruction is cut.
void charge_engine(const isa::Conv& conv, const Record& record, const isa::Hardware& hardware,
                   Span span, Causes& causes) {
  const int64_t ideal = std::min(
      record.busy_cycles,
      isa::cycles_at(isa::executed_macs(conv, hardware), hardware.peak_macs(conv.input_type)));
  const auto busy_until = [&](int64_t cycle) {
    return share(record.busy_cycles, cycle - record.start, record.end - record.start);
  };
  const auto compute_until = [&](int64_t cycle) {
    return share(ideal, busy_until(cycle), record.busy_cycles);
  };
  const int64_t busy = busy_until(span.end) - busy_until(span.begin);
  const int64_t compute = compute_until(span.end) - compute_until(span.begin);
  causes[Cause::compute] += compute;
  causes[Cause::array_underuse] += busy - compute;
  causes[Cause::sram_conflict] += span.end - span.begin - busy;
}

/// Walks the timeline once, following the oldest unretired instruction of each queue of the first
/// core, which has a part in every step.
class BlameWalk {
 public:
  BlameWalk(const isa::Program& program, const isa::Hardware& hardware,
            const models::Timeline& timeline, std::vector<LayerTally>& tallies)
      : program_(program), hardware_(hardware), timeline_(timeline), tallies_(tallies) {
    for (std::size_t index = timeline.size(); index-- > 0;) {
      if (program.instructions[index].core > 0) continue;
      unretired_[isa::queue_of(program.instructions[index].operation)].push_back(index);
    }
  }

  /// Shares out the cycles of a group of `layers`, and adds them to their `causes`. Each span must
  /// begin where the last one ended.
  void share_out(Span layers, Span cycles, std::vector<Causes>& causes) {
    for (int64_t cycle = cycles.begin; cycle < cycles.end;) {
      const Span steady{cycle, std::min(cycles.end, advance_to(cycle))};
      if (const std::optional<std::size_t> index = culprit(layers.end - 1, cycle)) {
        charge(*index, steady, causes[owner(*index, layers)]);
      } else {
        causes[layers.end - 1][Cause::other_cores] += steady.cycles();
      }
      cycle = steady.end;
    }
  }

 private:
  /// Cycles of a neighbour's instruction go to the nearest layer of the group.
  int64_t owner(std::size_t index, Span layers) const {
    return std::clamp(program_.instructions[index].layer, layers.begin, layers.end - 1);
  }

  /// Gives the next cycle in which the state of any queue changes.
  int64_t advance_to(int64_t cycle) {
    for (const Queue queue : all_of<Queue>()) {
      if (next_changes_[queue] <= cycle) next_changes_[queue] = advance(unretired_[queue], cycle);
    }
    return std::ranges::min(next_changes_.values);
  }

  int64_t advance(std::vector<std::size_t>& queue, int64_t cycle) const {
    while (!queue.empty() && timeline_[queue.back()].end <= cycle) queue.pop_back();
    if (queue.empty()) return kLargest;
    const Record& record = timeline_[queue.back()];
    const UnitDelays delays(record);
    int64_t next = record.end;
    for (const int64_t change :
         {record.start, delays.decoder.begin, delays.slice.begin, delays.pad.begin}) {
      if (change > cycle) next = std::min(next, change);
    }
    return next;
  }

  std::optional<std::size_t> culprit(int64_t layer, int64_t cycle) const {
    std::optional<std::size_t> prefetch;
    for (const Queue queue : kOrderOfBlame) {
      if (unretired_[queue].empty()) continue;
      const std::size_t index = unretired_[queue].back();
      if (timeline_[index].start > cycle) continue;
      const bool loads = queue == Queue::load || queue == Queue::weights;
      if (!loads || program_.instructions[index].layer <= layer) return index;
      prefetch = index;
    }
    return prefetch;
  }

  void charge(std::size_t index, Span span, Causes& causes) {
    const isa::Instruction& instruction = program_.instructions[index];
    const Record& record = timeline_[index];
    const int64_t cycles = span.end - span.begin;
    switch (isa::queue_of(instruction.operation)) {
      case Queue::conv:
        charge_engine(std::get<isa::Conv>(instruction.operation), record, hardware_, span, causes);
        break;
      case Queue::output: causes[Cause::output_stage] += cycles; break;
      case Queue::load:
      case Queue::weights:
      case Queue::move:
      case Queue::store: {
        const Cause cause = transfer_cause(instruction, record, span.begin);
        causes[cause] += cycles;
        tallies_[instruction.layer].blame(cause, cycles);
        break;
      }
      default: causes[Cause::vector] += cycles;
    }
  }

  const isa::Program& program_;
  const isa::Hardware& hardware_;
  const models::Timeline& timeline_;
  std::vector<LayerTally>& tallies_;
  PerEnum<Queue, std::vector<std::size_t>> unretired_;  ///< The oldest is last.
  PerEnum<Queue, int64_t> next_changes_;
};

/// The layers in order: each alone, or together with those whose instructions alternate with its
/// own.
std::vector<Span> groups_in(const isa::Program& program) {
  std::vector<int64_t> ends(program.layers.size());
  int64_t furthest = 0;
  for (const isa::Instruction& instruction : program.instructions) {
    furthest = std::max(furthest, instruction.layer);
    ends[instruction.layer] = furthest + 1;
  }
  std::vector<Span> groups;
  for (int64_t layer = 0; layer < std::ssize(ends); ++layer) {
    if (groups.empty() || groups.back().end <= layer) groups.push_back({layer, layer + 1});
    groups.back().end = std::max(groups.back().end, ends[layer]);
  }
  return groups;
}

}  // namespace

Accounts::Accounts(const isa::Program& program, const isa::Hardware& hardware)
    : program_(program),
      hardware_(hardware),
      causes_(program.layers.size()),
      cores_(hardware.system_cores) {
  tallies_.reserve(program.layers.size());
  for (const isa::Layer& layer : program.layers) tallies_.emplace_back(layer, hardware);
}

void Accounts::add(const isa::Program& part, const models::Timeline& timeline) {
  for (std::size_t index = 0; index < timeline.size(); ++index) {
    const isa::Instruction& instruction = part.instructions[index];
    tallies_.at(instruction.layer).add(instruction, timeline[index]);
  }
  BlameWalk walk(part, hardware_, timeline, tallies_);
  Span cycles;
  for (const Span group : groups_in(part)) {
    cycles.begin = cycles.end;
    for (int64_t layer = group.begin; layer < group.end; ++layer)
      cycles.end = std::max(cycles.end, tallies_[layer].last_retirement());
    walk.share_out(group, cycles, causes_);
  }
  for (LayerTally& tally : tallies_) tally.end_part();
  add_cores(part, timeline, cycles.end);
}

void Accounts::add_cores(const isa::Program& part, const models::Timeline& timeline,
                         int64_t cycles) {
  std::vector<std::vector<Span>> busy(cores_.size());
  for (std::size_t index = 0; index < timeline.size(); ++index) {
    const isa::Instruction& instruction = part.instructions[index];
    const Record& record = timeline[index];
    CoreUse& core = cores_[instruction.core];
    if (std::holds_alternative<isa::Conv>(instruction.operation))
      core.compute_cycles += record.busy_cycles;
    core.interconnect_bytes += record.line_bytes;
    if (cores_.size() > 1) busy[instruction.core].push_back({record.start, record.end});
  }
  if (cores_.size() == 1) return;
  for (std::size_t core = 0; core < cores_.size(); ++core)
    cores_[core].waiting_cycles += cycles - covered_cycles(std::move(busy[core]));
}

std::vector<LayerResult> Accounts::layers() const {
  std::vector<LayerResult> layers;
  layers.reserve(tallies_.size());
  for (std::size_t layer = 0; layer < tallies_.size(); ++layer) {
    Counters counters = tallies_[layer].counters();
    counters.cycle_causes = causes_[layer];
    counters.cycles = std::reduce(causes_[layer].values.begin(), causes_[layer].values.end());
    layers.push_back({program_.layers[layer], counters});
  }
  return layers;
}

Counters total_of(const std::vector<LayerResult>& layers) {
  Counters total;
  for (const auto& [layer, counters] : layers) {
    const int64_t peak_bytes = std::max(total.peak_sram_bytes, counters.peak_sram_bytes);
    for (const CounterField& field : kCounterFields) total.*field.member += counters.*field.member;
    total.peak_sram_bytes = peak_bytes;
    for (const Cause cause : all_of<Cause>()) {
      total.cycle_causes[cause] += counters.cycle_causes[cause];
    }
  }
  return total;
}

}  // namespace stridesim::runner
