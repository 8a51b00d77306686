#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "base/window.hpp"

namespace stridesim {

/// The taps `first`, `first` + `step`, and so on.
struct TapPart {
  int64_t first = 0;
  int64_t step = 1;
  int64_t count = 1;
};

/// A part as a Conv of its own, which reads every `input_step`th pixel from its first tap's.
struct PartWindow {
  int64_t input_step = 1;
  Window window;  ///< Without padding.
};

/// Cuts a kernel along one axis into parts, whose products add up to the Conv's.
struct TapParts {
  int64_t period = 1;  ///< Taps this far apart are of one phase, and no part has two phases.
  int64_t most = 1;    ///< The taps of a part. The last of a phase may have fewer.

  /// In the order in which they are summed.
  std::vector<TapPart> of(int64_t kernel) const {
    std::vector<TapPart> parts;
    for (int64_t phase = 0; phase < std::min(period, kernel); ++phase) {
      for (int64_t first = phase; first < kernel; first += most * period)
        parts.push_back({first, period, std::min(most, ceil_div(kernel - first, period))});
    }
    return parts;
  }

  /// What the stride and the distance between taps have in common becomes a step over the input.
  PartWindow window_of(const Window& whole, int64_t taps) const {
    if (taps == 1) return {whole.stride, {}};
    const int64_t distance = period * whole.dilation;
    const int64_t common = std::gcd(whole.stride, distance);
    return {common, {taps, whole.stride / common, distance / common}};
  }

  bool operator==(const TapParts&) const = default;
};

/// One part along each axis.
using KernelPart = std::vector<TapPart>;

/// A kernel's parts, in the order in which they are summed. An axis without `parts` stays whole.
std::vector<KernelPart> kernel_parts(std::span<const Window> windows,
                                     std::span<const std::optional<TapParts>> parts);

/// The taps in that order, each by its place in the whole kernel's row-major order.
std::vector<int64_t> tap_order(std::span<const Window> windows,
                               std::span<const std::optional<TapParts>> parts);

}  // namespace stridesim
