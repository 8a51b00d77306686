#pragma once

#include <array>

#include "compiler/cost/machine.hpp"
#include "compiler/steps/view.hpp"
#include "isa/cost/stream.hpp"

namespace stridesim::compiler {

/// What a transfer takes in a stream of others, so without the latency of the first.
struct TransferCost {
  double cycles = 0;      ///< Of its queue, were it alone on the memory.
  double bus_cycles = 0;  ///< The part of that for which it keeps the memory busy.
  double requests = 0;
  double energy_pj = 0;  ///< In the memory and the SRAM.

  TransferCost operator*(double times) const {
    return {cycles * times, bus_cycles * times, requests * times, energy_pj * times};
  }
  TransferCost operator+(const TransferCost& other) const {
    return {cycles + other.cycles, bus_cycles + other.bus_cycles, requests + other.requests,
            energy_pj + other.energy_pj};
  }
};

/// How weights grow on their way from the memory.
struct Expansion {
  double compression = 1;
  double bytes_per_cycle = std::numeric_limits<double>::infinity();  ///< Once expanded.
  double dram_share = 1;                                             ///< As that of a View.
};

/// One strided transfer, described from the inside out on the side of its tensor.
class TransferEstimate {
 public:
  explicit TransferEstimate(int64_t run_bytes, double dram_share = 1)
      : run_bytes_(run_bytes), dram_share_(dram_share) {}

  /// The positions that `reads` take of a tensor, without their padding.
  TransferEstimate(const View& tensor, std::span<const AxisRead> reads);

  /// Wraps a loop around what has been described so far.
  void repeat(int64_t count, int64_t pitch);

  /// The same for the positions that a read takes along an axis of `size`.
  void repeat(const AxisRead& read, int64_t size, int64_t pitch);

  /// The innermost and the outermost loop of an image's tile, which take its channels.
  void begin_channels(const View& image, int64_t count);
  void end_channels(const View& image, int64_t count);

  double useful_bytes() const { return runs_ * static_cast<double>(run_bytes_); }

  double words(const isa::Hardware& hardware) const {
    return runs_ * static_cast<double>(ceil_div(run_bytes_, hardware.sram_word_bytes));
  }

  /// For a load or a move, before its cost is asked for.
  void choose_walker(bool native_skip, const isa::Hardware& hardware);

  /// `tile_bytes` counts the padding too.
  TransferCost load_cost(int64_t tile_bytes, const Machine& machine) const;
  double move_cycles(int64_t tile_bytes, const isa::Hardware& hardware) const;

  TransferCost store_cost(const Machine& machine) const;

 private:
  TransferCost memory_cost(bool merges, double pj_per_byte, const Machine& machine) const;
  int64_t grain_bytes() const;  ///< Every run starts at a multiple of this.
  double rows_opened(const Machine& machine) const;
  double dram_cycles(double lines, double rows, const Machine& machine) const;
  double descriptors(const isa::Hardware& hardware) const;
  double unit_cycles(double bytes_per_cycle, const isa::Hardware& hardware) const;
  double walked_runs(const isa::Hardware& hardware) const;  ///< To or from the memory.
  double walk_cycles(double runs, const isa::Hardware& hardware) const;

  isa::Walker walker_ = isa::Walker::dma;
  bool keeps_taps_ = false;
  int64_t run_bytes_;
  double dram_share_;
  int64_t row_bytes_ = 0;  ///< Contiguous along the innermost axis, once there is one.
  double runs_ = 1;
  std::array<double, 18> runs_within_{1};  ///< By the number of loops around the run.
  std::array<int64_t, 18> pitches_{};      ///< Of those loops, from 1.
  std::size_t loops_ = 0;
  int64_t next_pitch_ = 0;            ///< A loop with this pitch continues the last one.
  int64_t spacing_bytes_ = kLargest;  ///< From one run to the next.
};

/// For one run of weights, which may pass the decoder.
TransferCost weights_load_cost(int64_t bytes, const Expansion& expansion, const Machine& machine);

}  // namespace stridesim::compiler
