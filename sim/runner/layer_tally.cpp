#include "runner/layer_tally.hpp"

#include <algorithm>
#include <utility>

#include "isa/cost/weights.hpp"
#include "isa/program/transfer.hpp"
#include "runner/events.hpp"
#include "runner/yardsticks.hpp"

namespace stridesim::runner {
namespace {

using isa::Role;
using models::Record;

Cause move_cause(const isa::Transfer& move) {
  if (isa::slices(move) && !move.native_skip) return Cause::slice;
  return isa::source_bytes(move) < isa::target_bytes(move) ? Cause::pad : Cause::copy;
}

}  // namespace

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

Cause transfer_cause(const isa::Instruction& instruction, const Record& record, int64_t cycle) {
  const auto& transfer = std::get<isa::Transfer>(instruction.operation);
  const UnitDelays delays(record);
  if (cycle >= delays.pad.begin) return Cause::pad;
  if (cycle >= delays.slice.begin) return Cause::slice;
  if (cycle >= delays.decoder.begin) return Cause::decoder;
  if (instruction.role == Role::pad) return Cause::pad;
  if (instruction.role == Role::slice) return Cause::slice;
  if (transfer.route == isa::Route::move) return move_cause(transfer);
  if (instruction.role == Role::weights) return Cause::weight_wait;
  if (instruction.role == Role::input) return Cause::input_wait;
  const bool stores = instruction.role == Role::output || transfer.route == isa::Route::store;
  return stores ? Cause::store_wait : Cause::input_wait;
}

void LayerTally::add(const isa::Instruction& instruction, const Record& record) {
  last_retirement_ = std::max(last_retirement_, record.end);
  sums_.dram_read_bytes += record.dram_read_bytes;
  sums_.dram_write_bytes += record.dram_write_bytes;
  sums_.interconnect_bytes += record.line_bytes;
  sums_.dram_activates += record.dram_activates;
  count_events(instruction.operation, hardware_, sums_);
  if (const auto* conv = std::get_if<isa::Conv>(&instruction.operation)) {
    dense_macs_ += conv->macs();
    sums_.compute_cycles += record.busy_cycles;
  }
  if (const auto* transfer = std::get_if<isa::Transfer>(&instruction.operation)) {
    add_stream_work(instruction, record);
    int64_t bytes = isa::source_bytes(*transfer);
    if (transfer->compression > 1)
      bytes = isa::StoredAddresses(transfer->compression).stored_bytes(transfer->source, bytes);
    if (transfer->route != isa::Route::move) requested_bytes_ += bytes;
    if (transfer->route == isa::Route::load) sums_.useful_read_bytes += bytes;
    if (transfer->route != isa::Route::store) sums_.fetched_bytes += record.line_bytes;
    sums_.runs += record.runs;
    sums_.slice_busy_cycles += record.slice.busy_cycles;
    sums_.slice_stalled_cycles += record.slice.stalled_cycles();
    sums_.pad_busy_cycles += record.pad.busy_cycles;
    sums_.pad_stalled_cycles += record.pad.stalled_cycles();
    sums_.skip_busy_cycles += record.skip_cycles;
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
  const UnitDelays delays(record);
  note(transfer_cause(instruction, record, record.start), {record.start, delays.slice.begin});
  note(Cause::slice, {delays.pad.begin - std::max(record.slice.busy_cycles, delays.slice.cycles()),
                      delays.pad.begin});
  note(Cause::pad,
       {record.end - std::max(record.pad.busy_cycles, delays.pad.cycles()), record.end});
}

void LayerTally::end_part() {
  sums_.slice_hidden_cycles += covered_cycles(std::exchange(slicing_, {}));
  sums_.pad_hidden_cycles += covered_cycles(std::exchange(padding_, {}));
  last_retirement_ = 0;
}

// The instructions hold fewer products than the source if they skip unread pixels, and more if a
// lowering adds some. Skipped zeros then take the same share of the source's as of them all.
int64_t LayerTally::useful_macs() const {
  if (dense_macs_ == 0) return 0;
  return share(std::min(layer_.macs, dense_macs_), sums_.executed_macs(), dense_macs_);
}

Counters LayerTally::counters() const {
  Counters counters = sums_;
  counters.macs = layer_.macs;
  counters.useful_macs = useful_macs();
  counters.roofline_cycles = roofline_cycles(layer_.work, hardware_);
  counters.peak_sram_bytes = layer_.peak_sram_bytes;

  // A layer that shares another's slice may fetch less than it needs.
  counters.dram_useful_bytes = std::min(layer_.work.off_chip_bytes, requested_bytes_);
  counters.dram_surplus_bytes = requested_bytes_ - counters.dram_useful_bytes;
  counters.dram_line_waste_bytes = counters.interconnect_bytes - requested_bytes_;

  counters.slice_exposed_cycles = blamed_[Cause::slice];
  counters.slice_hidden_cycles = sums_.slice_hidden_cycles - blamed_[Cause::slice];
  counters.pad_exposed_cycles = blamed_[Cause::pad];
  counters.pad_hidden_cycles = sums_.pad_hidden_cycles - blamed_[Cause::pad];
  return counters;
}

}  // namespace stridesim::runner
