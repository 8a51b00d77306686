#pragma once

#include <array>

#include "compiler/view.hpp"
#include "isa/cost/stream.hpp"

namespace stridesim::compiler {

/// An estimate of the memory's time for one strided transfer, described from the inside out.
class TransferEstimate {
 public:
  explicit TransferEstimate(int64_t run_bytes) : run_bytes_(run_bytes) {}

  /// Wraps a loop around what has been described so far.
  void repeat(int64_t count, int64_t pitch);

  /// The innermost and the outermost loop of an image's tile, which take its channels.
  void begin_channels(const View& image, int64_t count);
  void end_channels(const View& image, int64_t count);

  double useful_bytes() const { return runs_ * static_cast<double>(run_bytes_); }

  /// `movement` says how a load or a move is spelt. This fills in the rest, and takes its walker.
  isa::Walker route(isa::Movement movement, const isa::Hardware& hardware);

  /// The memory's time in a stream of such transfers, so without the latency of the first.
  double cycles(const isa::Hardware& hardware) const;

  /// The time in a unit of that width.
  double unit_cycles(double bytes_per_cycle, const isa::Hardware& hardware) const;

  /// The time to set up its descriptors and generate its runs.
  double walk_cycles(const isa::Hardware& hardware) const;

 private:
  double descriptors(const isa::Hardware& hardware) const;

  isa::Walker walker_ = isa::Walker::dma;
  int64_t run_bytes_;
  double runs_ = 1;
  std::array<double, 17> runs_within_{1};  ///< By the number of loops around the run.
  std::size_t loops_ = 0;
  int64_t next_pitch_ = 0;            ///< A loop with this pitch continues the last one.
  int64_t spacing_bytes_ = kLargest;  ///< From one run to the next.
};

}  // namespace stridesim::compiler
