#pragma once

#include <vector>

#include "models/datapath/datapath.hpp"
#include "models/datapath/scratch.hpp"

namespace stridesim::models {

/// A Conv's input as words, with the zero point taken off. Two tables of offsets reduce any
/// window to one loop: at step k of its chain, pixel p reads word
/// `pixel_offsets[p] + step_offsets[k]`, counted from the first word of its group.
class ConvInput {
 public:
  /// Each pixel becomes [group][channel]. With `per_lane` it becomes [channel][group][filter],
  /// the values repeated for each filter. `spare_words` may be read past the last pixel.
  void load(const isa::Conv& conv, ConstBytes sram, bool per_lane, int64_t spare_words);

  const std::byte* words() const { return words_; }
  std::span<const int64_t> pixel_offsets() const { return pixel_offsets_; }
  std::span<const int64_t> step_offsets() const { return step_offsets_; }

 private:
  ScratchBytes widened_;
  ScratchBytes spread_;
  const std::byte* words_ = nullptr;
  std::vector<int64_t> pixel_offsets_;
  std::vector<int64_t> step_offsets_;
};

}  // namespace stridesim::models
