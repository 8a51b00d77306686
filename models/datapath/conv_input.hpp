#pragma once

#include <vector>

#include "models/datapath/kernels.hpp"
#include "models/datapath/scratch.hpp"

namespace stridesim::models {

/// A Conv's input as a kernel reads it: widened and without its zero point, or for `quads` as
/// uint8. Two tables of offsets reduce any window to one loop: at step k of its chain, pixel p
/// reads the value at byte `pixel_offsets[p] + step_offsets[k]`, counted from the first value of
/// its group.
class ConvInput {
 public:
  /// Each pixel becomes [group][channel]. For `per_lane` it becomes [channel][group][filter],
  /// the values repeated for each filter. Spare lanes may read past the last pixel.
  void load(const isa::Conv& conv, ConstBytes sram, TileForm form);

  const std::byte* values() const { return values_; }
  std::int32_t zero_point() const { return zero_point_; }  ///< What the values still hold.
  std::span<const int64_t> pixel_offsets() const { return pixel_offsets_; }
  std::span<const int64_t> step_offsets() const { return step_offsets_; }

 private:
  ScratchBytes widened_;
  ScratchBytes spread_;
  const std::byte* values_ = nullptr;
  std::int32_t zero_point_ = 0;
  std::vector<int64_t> pixel_offsets_;
  std::vector<int64_t> step_offsets_;
};

}  // namespace stridesim::models
