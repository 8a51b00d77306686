#include "models/rules/stream_work.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "isa/cost/cost.hpp"
#include "isa/cost/stream.hpp"

namespace stridesim::models {
namespace {

/// As ceil_div. Most requests have a cycle's work or less, and division is slow.
int64_t cycles_for(int64_t amount, int64_t per_cycle) {
  return amount <= per_cycle ? std::min<int64_t>(amount, 1) : ceil_div(amount, per_cycle);
}

int shift_of(std::uint64_t width) {
  return std::has_single_bit(width) ? std::countr_zero(width) : -1;
}

}  // namespace

BeatCounter::BeatCounter(double bytes_per_cycle)
    : bytes_per_cycle_(bytes_per_cycle),
      beat_bytes_(static_cast<int64_t>(std::ceil(bytes_per_cycle))),
      shift_(shift_of(beat_bytes_)),
      is_fractional_(static_cast<double>(beat_bytes_) != bytes_per_cycle) {}

int64_t BeatCounter::take_cycles(int64_t runs_per_cycle) {
  if (runs_ == 0) return 0;
  if (runs_per_cycle == 1 && !is_fractional_) return take_beats();
  const int64_t shared_cycles = runs_ - cycles_for(runs_, runs_per_cycle);
  const int64_t least_cycles = isa::cycles_at(bytes_, bytes_per_cycle_);
  return std::max(take_beats() - shared_cycles, least_cycles);
}

WorkMeter::WorkMeter(const isa::Hardware& hardware)
    : runs_per_cycle_(hardware.dma_runs_per_cycle),
      port_words_(hardware.dma_port_words()),
      link_reads_(isa::link_width_bytes(hardware)),
      slice_reads_(hardware.slice_bytes_per_cycle),
      slice_writes_(hardware.slice_bytes_per_cycle),
      pad_writes_(hardware.pad_bytes_per_cycle),
      data_words_(static_cast<double>(hardware.sram_word_bytes)),
      pad_words_(static_cast<double>(hardware.sram_word_bytes)) {}

void WorkMeter::open(isa::Route route, isa::Walker walker) {
  route_ = route;
  is_sliced_ = walker == isa::Walker::slice_unit;
  is_plain_ = route == isa::Route::store || (route == isa::Route::load && !is_sliced_);
}

void WorkMeter::add(const Run& run, int64_t new_descriptors, const Level& repeats) {
  const auto count_source = [&](BeatCounter& counter) {
    counter.add(run.source, run.bytes, repeats.count, repeats.source_pitch);
  };
  const auto count_target = [&](BeatCounter& counter) {
    counter.add(run.target, run.bytes, repeats.count, repeats.target_pitch);
  };
  descriptors_ += new_descriptors;
  (run.pads ? pad_runs_ : runs_) += repeats.count;
  if (route_ == isa::Route::discard) return;
  if (run.pads) {
    count_target(pad_writes_);
    count_target(pad_words_);
    return;
  }
  count_target(data_words_);
  if (route_ == isa::Route::move) {
    count_source(data_words_);
    count_target(pad_writes_);
  }
  if (is_sliced_) {
    count_source(slice_reads_);
    count_target(slice_writes_);
  } else if (route_ == isa::Route::load) {
    count_source(link_reads_);
  }
}

void WorkMeter::measure_alone(const Run& run, int64_t new_descriptors, StreamWork& work) const {
  const bool loads = route_ == isa::Route::load;
  const int64_t words = data_words_.beats_of(run.target, run.bytes);
  work = {.descriptors = new_descriptors,
          .runs = 1,
          .generator_cycles = 1,
          .read_cycles = loads ? link_reads_.beats_of(run.source, run.bytes) : 0,
          .write_cycles = loads ? cycles_for(words, port_words_) : 0,
          .data_words = words};
}

void WorkMeter::take(StreamWork& work) {
  work = {.descriptors = std::exchange(descriptors_, 0), .runs = std::exchange(runs_, 0)};
  work.generator_cycles = cycles_for(work.runs + pad_runs_, runs_per_cycle_);
  work.read_cycles = (is_sliced_ ? slice_reads_ : link_reads_).take_cycles(runs_per_cycle_);
  work.write_cycles = slice_writes_.take_cycles(runs_per_cycle_);
  work.pad_cycles = pad_writes_.take_cycles(runs_per_cycle_);
  work.data_words = data_words_.take_beats();
  // A move's words are timed by the SRAM, which shares its ports.
  if (route_ == isa::Route::load) {
    work.write_cycles = std::max(work.write_cycles, cycles_for(work.data_words, port_words_));
  }
  if (pad_runs_ > 0) {
    work.pad_run_cycles = std::exchange(pad_runs_, 0) / runs_per_cycle_;
    work.pad_words = pad_words_.take_beats();
    work.pad_cycles = std::max(work.pad_cycles, cycles_for(work.pad_words, port_words_));
  }
}

}  // namespace stridesim::models
