#include "runner/accounting.hpp"

#include <algorithm>
#include <optional>

#include "base/error.hpp"
#include "isa/transfer.hpp"

namespace stridesim::runner {
namespace {

using isa::Queue;
using isa::Role;
using models::Record;
using Causes = PerEnum<Cause, int64_t>;

/// The cycles [begin, end).
struct Span {
  int64_t begin = 0;
  int64_t end = 0;
};

/// ⌊amount · part / whole⌋, without overflow.
int64_t share(int64_t amount, int64_t part, int64_t whole) {
  return static_cast<int64_t>(static_cast<__int128_t>(amount) * part / whole);
}

// Spreads the three causes evenly over the instruction. Each span takes a difference of running
// totals, so the spans add up exactly however the instruction is cut.
void charge_engine(const isa::Conv& conv, const Record& record, const isa::Hardware& hardware,
                   Span span, Causes& causes) {
  const int64_t ideal =
      std::min(record.busy_cycles, ceil_div(conv.macs(), hardware.conv_rows * hardware.conv_cols));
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

Cause transfer_cause(const isa::Instruction& instruction, const Record& record, int64_t cycle) {
  const auto& transfer = std::get<isa::Transfer>(instruction.operation);
  const bool moves = transfer.route == isa::Route::move;
  if (!moves && cycle >= record.dma_end) {
    return record.slice_end >= record.pad_end ? Cause::slice : Cause::pad;
  }
  if (instruction.role == Role::pad) return Cause::pad;
  if (instruction.role == Role::slice) return Cause::slice;
  if (moves) return isa::slices(transfer) && !transfer.native_skip ? Cause::slice : Cause::pad;
  if (instruction.role == Role::weights) return Cause::weight_wait;
  if (instruction.role == Role::input) return Cause::input_wait;
  const bool stores = instruction.role == Role::output || transfer.route == isa::Route::store;
  return stores ? Cause::store_wait : Cause::input_wait;
}

/// Walks the timeline once, following the oldest unretired instruction of each queue.
class Sweep {
 public:
  Sweep(const isa::Program& program, const isa::Hardware& hardware,
        const models::Timeline& timeline)
      : program_(program), hardware_(hardware), timeline_(timeline) {
    for (std::size_t index = timeline.size(); index-- > 0;) {
      unretired_[isa::queue_of(program.instructions[index].operation)].push_back(index);
    }
  }

  /// The causes of a layer's cycles. Each span must begin where the last one ended.
  Causes causes_of(int64_t layer, Span cycles) {
    Causes causes;
    for (int64_t cycle = cycles.begin; cycle < cycles.end;) {
      forget_retired(cycle);
      const Span steady{cycle, std::min(cycles.end, next_change(cycle))};
      charge(culprit(layer, cycle), steady, causes);
      cycle = steady.end;
    }
    return causes;
  }

 private:
  void forget_retired(int64_t cycle) {
    for (std::vector<std::size_t>& queue : unretired_.values) {
      while (!queue.empty() && timeline_[queue.back()].end <= cycle) queue.pop_back();
    }
  }

  int64_t next_change(int64_t cycle) const {
    int64_t next = kLargest;
    for (const std::vector<std::size_t>& queue : unretired_.values) {
      if (queue.empty()) continue;
      const Record& record = timeline_[queue.back()];
      for (const int64_t change : {record.start, record.dma_end, record.end}) {
        if (change > cycle) next = std::min(next, change);
      }
    }
    return next;
  }

  std::size_t culprit(int64_t layer, int64_t cycle) const {
    std::optional<std::size_t> prefetch;
    for (const Queue queue : {Queue::conv, Queue::vector, Queue::output, Queue::move, Queue::load,
                              Queue::weights, Queue::store}) {
      if (unretired_[queue].empty()) continue;
      const std::size_t index = unretired_[queue].back();
      if (timeline_[index].start > cycle) continue;
      const bool loads = queue == Queue::load || queue == Queue::weights;
      if (!loads || program_.instructions[index].layer <= layer) return index;
      prefetch = index;
    }
    ensure(prefetch.has_value(), "some instruction is under way in every cycle of a run");
    return *prefetch;
  }

  void charge(std::size_t index, Span span, Causes& causes) const {
    const isa::Instruction& instruction = program_.instructions[index];
    const Record& record = timeline_[index];
    const int64_t cycles = span.end - span.begin;
    switch (isa::queue_of(instruction.operation)) {
      case Queue::conv:
        charge_engine(std::get<isa::Conv>(instruction.operation), record, hardware_, span, causes);
        break;
      case Queue::vector: causes[Cause::vector] += cycles; break;
      case Queue::output: causes[Cause::output_stage] += cycles; break;
      default: causes[transfer_cause(instruction, record, span.begin)] += cycles;
    }
  }

  const isa::Program& program_;
  const isa::Hardware& hardware_;
  const models::Timeline& timeline_;
  PerEnum<Queue, std::vector<std::size_t>> unretired_;  ///< The oldest is last.
};

}  // namespace

std::vector<LayerResult> account(const isa::Program& program, const isa::Hardware& hardware,
                                 const models::Timeline& timeline) {
  std::vector<LayerResult> layers;
  layers.reserve(program.layers.size());
  for (const isa::Layer& layer : program.layers) layers.push_back({layer, {.macs = layer.macs}});

  std::vector<int64_t> last_retirement(layers.size());
  for (std::size_t index = 0; index < timeline.size(); ++index) {
    const isa::Instruction& instruction = program.instructions[index];
    const Record& record = timeline[index];
    Counters& counters = layers.at(instruction.layer).counters;
    counters.dram_read_bytes += record.dram_read_bytes;
    counters.dram_write_bytes += record.dram_write_bytes;
    if (std::holds_alternative<isa::Conv>(instruction.operation)) {
      counters.compute_cycles += record.busy_cycles;
    }
    last_retirement[instruction.layer] = std::max(last_retirement[instruction.layer], record.end);
  }

  Sweep sweep(program, hardware, timeline);
  Span span;
  for (int64_t layer = 0; layer < std::ssize(layers); ++layer) {
    span = {span.end, std::max(span.end, last_retirement[layer])};
    layers[layer].counters.cycles = span.end - span.begin;
    layers[layer].counters.cycle_causes = sweep.causes_of(layer, span);
  }
  return layers;
}

Counters total_of(const std::vector<LayerResult>& layers) {
  Counters total;
  for (const LayerResult& layer : layers) {
    const Counters& counters = layer.counters;
    total.cycles += counters.cycles;
    total.compute_cycles += counters.compute_cycles;
    total.macs += counters.macs;
    total.dram_read_bytes += counters.dram_read_bytes;
    total.dram_write_bytes += counters.dram_write_bytes;
    for (const Cause cause : all_of<Cause>())
      total.cycle_causes[cause] += counters.cycle_causes[cause];
  }
  return total;
}

}  // namespace stridesim::runner
