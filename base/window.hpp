#pragma once

#include "base/integers.hpp"

namespace stridesim {

/// How a sliding window moves along one axis. The default is the identity.
struct Window {
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_before = 0;
  int64_t pad_after = 0;

  /// The positions from a window's first tap to its last.
  constexpr int64_t extent() const { return (kernel - 1) * dilation + 1; }
  constexpr int64_t padded(int64_t length) const { return pad_before + length + pad_after; }

  /// How many windows fit an axis of `length`; zero or less if none does.
  constexpr int64_t outputs(int64_t length) const {
    return floor_div(padded(length) - extent(), stride) + 1;
  }

  /// The positions from the first tap of `count` windows to the last.
  constexpr int64_t span(int64_t count) const { return (count - 1) * stride + extent(); }

  constexpr bool pads() const { return pad_before > 0 || pad_after > 0; }
  constexpr bool has_large_stride() const { return stride > kernel; }
  bool operator==(const Window&) const = default;
};

/// The most that an engine takes along any one axis.
struct WindowLimits {
  int64_t stride = kLargest;
  int64_t kernel = kLargest;
  int64_t dilation = kLargest;

  constexpr bool admit(const Window& window) const {
    return window.stride <= stride && window.kernel <= kernel && window.dilation <= dilation;
  }
  bool operator==(const WindowLimits&) const = default;
};

}  // namespace stridesim
