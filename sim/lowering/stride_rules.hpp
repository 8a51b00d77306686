#pragma once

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

}  // namespace stridesim::lowering
