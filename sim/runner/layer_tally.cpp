#include "runner/layer_tally.hpp"

#include <algorithm>

#include "isa/cost/cost.hpp"
#include "isa/program/transfer.hpp"
#include "runner/events.hpp"
#include "runner/yardsticks.hpp"

namespace stridesim::runner {
namespace {

using isa::Role;
using models::Record;

/// The cycles that lie in at least one span.
int64_t covered_cycles(std::vector<Span> spans) {
  std::ranges::sort(spans, {}, &Span::begin);
  int64_t covered = 0;
  int64_t reached = 0;
  for (const Span& span : spans) {
    covered += std::max<int64_t>(0, span.end - std::max(span.begin, reached));
    reached = std::max(reached, span.end);
  }
  return covered;
}

}  // namespace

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

void LayerTally::add(const isa::Instruction& instruction, const Record& record) {
  last_retirement_ = std::max(last_retirement_, record.end);
  sums_.dram_read_bytes += record.dram_read_bytes;
  sums_.dram_write_bytes += record.dram_write_bytes;
  count_events(instruction.operation, hardware_, sums_);
  if (std::holds_alternative<isa::Conv>(instruction.operation)) {
    sums_.compute_cycles += record.busy_cycles;
  }
  if (const auto* transfer = std::get_if<isa::Transfer>(&instruction.operation)) {
    add_stream_work(instruction, record);
    if (transfer->route != isa::Route::move) requested_bytes_ += isa::source_bytes(*transfer);
  }
}

// Every cycle that could be blamed on slicing or padding, and the two units' own time in a load.
void LayerTally::add_stream_work(const isa::Instruction& instruction, const Record& record) {
  const auto note = [&](Cause cause, Span span) {
    if (span.end <= span.begin) return;
    if (cause == Cause::slice) slicing_.push_back(span);
    if (cause == Cause::pad) padding_.push_back(span);
  };
  const auto& transfer = std::get<isa::Transfer>(instruction.operation);
  if (transfer.route == isa::Route::move) {
    return note(transfer_cause(instruction, record, record.start), {record.start, record.end});
  }
  const int64_t units_end = std::max(record.slice_end, record.pad_end);
  for (const Span span : {Span{record.start, record.dma_end}, Span{record.dma_end, units_end}}) {
    note(transfer_cause(instruction, record, span.begin), span);
  }
  if (transfer.route != isa::Route::load) return;
  note(Cause::slice, {record.slice_end - isa::slice_cycles(transfer, hardware_), record.slice_end});
  note(Cause::pad, {record.pad_end - isa::pad_cycles(transfer, hardware_), record.pad_end});
}

Counters LayerTally::counters() const {
  Counters counters = sums_;
  counters.macs = layer_.macs;
  counters.roofline_cycles = roofline_cycles(layer_.work, hardware_);
  counters.peak_sram_bytes = layer_.peak_sram_bytes;

  // A layer that shares another's slice may fetch less than it needs.
  counters.dram_useful_bytes = std::min(layer_.work.off_chip_bytes, requested_bytes_);
  counters.dram_surplus_bytes = requested_bytes_ - counters.dram_useful_bytes;
  counters.dram_line_waste_bytes =
      counters.dram_read_bytes + counters.dram_write_bytes - requested_bytes_;

  counters.slice_exposed_cycles = blamed_[Cause::slice];
  counters.slice_hidden_cycles = covered_cycles(slicing_) - blamed_[Cause::slice];
  counters.pad_exposed_cycles = blamed_[Cause::pad];
  counters.pad_hidden_cycles = covered_cycles(padding_) - blamed_[Cause::pad];
  return counters;
}

}  // namespace stridesim::runner
