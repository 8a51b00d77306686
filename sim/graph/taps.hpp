#pragma once

#include <algorithm>

#include "base/window.hpp"

namespace stridesim::graph {

/// The taps of one window from `first` up to, but not including, `end`.
struct Taps {
  int64_t first = 0;
  int64_t end = 0;

  constexpr int64_t count() const { return std::max<int64_t>(end - first, 0); }
};

/// Where in the unpadded input a tap of window `output` lies.
constexpr int64_t tap_position(const Window& window, int64_t output, int64_t tap) {
  return output * window.stride + tap * window.dilation - window.pad_before;
}

/// The taps of window `output` that lie on an axis of `length`, and not in its padding.
constexpr Taps taps_inside(const Window& window, int64_t output, int64_t length) {
  const int64_t start = tap_position(window, output, 0);
  return {std::max<int64_t>(ceil_div(-start, window.dilation), 0),
          std::min(ceil_div(length - start, window.dilation), window.kernel)};
}

}  // namespace stridesim::graph
