#pragma once

#include <algorithm>

#include "base/window.hpp"

// The stride rewrites along one axis, as arithmetic on windows.
namespace stridesim::lowering {

/// What follows the Pad node, which takes over the padding.
struct SlicedAxis {
  Window slice;
  Window conv;
};

/// The slice packs each window's taps side by side, so the Conv steps by its kernel.
constexpr SlicedAxis sliced(const Window& window) {
  const Window unpadded{window.kernel, window.stride, window.dilation};
  if (!window.has_large_stride()) return {.slice = {}, .conv = unpadded};
  return {.slice = unpadded, .conv = {.kernel = window.kernel, .stride = window.kernel}};
}

/// The kernel grows to the stride with zero taps, and the end padding makes room for them.
constexpr Window inflated(Window window) {
  if (!window.has_large_stride()) return window;
  window.pad_after += (window.stride - window.kernel) * window.dilation;
  window.kernel = window.stride;
  return window;
}

struct SubsampledAxis {
  Window conv;
  int64_t keep_every = 1;
};

/// The Conv runs at the largest divisor of its stride that is legal, and surplus outputs are
/// dropped.
constexpr SubsampledAxis subsampled(Window window) {
  const int64_t stride = window.stride;
  window.stride = std::min(stride, window.kernel);
  while (stride % window.stride != 0) --window.stride;
  return {window, stride / window.stride};
}

}  // namespace stridesim::lowering
