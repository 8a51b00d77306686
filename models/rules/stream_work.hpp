#pragma once

#include <utility>

#include "models/rules/run_generator.hpp"

namespace stridesim::models {

/// What some runs ask of each stage of a stream, if nothing is in their way.
struct StreamWork {
  int64_t descriptors = 0;
  int64_t runs = 0;  ///< Of source bytes.
  int64_t generator_cycles = 0;
  int64_t pad_run_cycles = 0;  ///< To pass its runs of padding along, ahead of the others.
  int64_t read_cycles = 0;     ///< The realigner, on the source's side.
  int64_t write_cycles = 0;    ///< The realigner, on the target's side.
  int64_t pad_cycles = 0;
  int64_t data_words = 0;
  int64_t pad_words = 0;

  int64_t sram_words() const { return data_words + pad_words; }
};

/// Counts the aligned beats of one width that runs touch.
class BeatCounter {
 public:
  explicit BeatCounter(double bytes_per_cycle);

  /// Adds `count` runs that are `pitch` apart.
  void add(int64_t address, int64_t bytes, int64_t count, int64_t pitch) {
    runs_ += count;
    bytes_ += count * bytes;
    if (count == 1 || pitch % beat_bytes_ == 0) {
      beats_ += count * beats_of(address, bytes);
      return;
    }
    for (int64_t i = 0; i < count; ++i) beats_ += beats_of(address + i * pitch, bytes);
  }

  int64_t beats_of(int64_t address, int64_t bytes) const {
    const int64_t last = address + bytes - 1;
    return 1 + (shift_ >= 0 ? (last >> shift_) - (address >> shift_)
                            : last / beat_bytes_ - address / beat_bytes_);
  }

  /// The beats since either of these was last called.
  int64_t take_beats() {
    runs_ = bytes_ = 0;
    return std::exchange(beats_, 0);
  }

  /// Their time. A beat takes a cycle, but `runs_per_cycle` runs can begin in one.
  int64_t take_cycles(int64_t runs_per_cycle);

 private:
  double bytes_per_cycle_;
  int64_t beat_bytes_;
  int shift_;  ///< Negative unless the width is a power of two. Division is slow.
  bool is_fractional_;
  int64_t runs_ = 0;
  int64_t bytes_ = 0;
  int64_t beats_ = 0;
};

/// Adds up the work of runs.
class WorkMeter {
 public:
  explicit WorkMeter(const isa::Hardware& hardware);

  /// The runs from now on are those of such a transfer.
  void open(isa::Route route, isa::Walker walker);

  void add(const Run& run, int64_t new_descriptors, const Level& repeats = {});

  /// Gives the work since the last call.
  void take(StreamWork& work);

  /// Whether `measure_alone` may take the place of `add` and `take` for a run of source bytes.
  bool can_measure_alone() const { return is_plain_ && pad_runs_ == 0; }

  /// Most requests are one plain run, which needs no sums.
  void measure_alone(const Run& run, int64_t new_descriptors, StreamWork& work) const;

 private:
  int64_t runs_per_cycle_;
  int64_t port_words_;
  isa::Route route_ = isa::Route::load;
  bool is_sliced_ = false;
  bool is_plain_ = false;  ///< A store, or a load that passes the slice unit by.
  int64_t descriptors_ = 0;
  int64_t runs_ = 0;
  int64_t pad_runs_ = 0;
  BeatCounter link_reads_;
  BeatCounter slice_reads_;
  BeatCounter slice_writes_;
  BeatCounter pad_writes_;
  BeatCounter data_words_;
  BeatCounter pad_words_;
};

}  // namespace stridesim::models
