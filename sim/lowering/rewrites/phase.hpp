#pragma once

#include <numeric>

#include "graph/axis_rewrite.hpp"

namespace stridesim::lowering {

/// The taps that meet one phase of the input, which is every sth pixel, form a Conv of stride 1.
inline void phase_taps(graph::AxisRewrite& axis, const WindowLimits& limits) {
  const Window whole = axis.phase_window();
  const int64_t common = std::gcd(whole.stride, whole.dilation);
  if (axis.parts || limits.admit(whole) || whole.stride == 1) return;
  if (whole.dilation / common > limits.dilation) return;  // Phases would leave it too large.
  const int64_t period = whole.stride / common;
  axis.parts =
      period < whole.kernel ? TapParts{period, ceil_div(whole.kernel, period)} : TapParts{};
}

/// The same, after a dilation that it would leave too large has given way to phases of the outputs.
/// An axis with stride > kernel is left to the slice, which removes its dilation.
inline void phase(graph::AxisRewrite& axis, const WindowLimits& limits) {
  const Window& conv = axis.conv;
  if (conv.has_large_stride()) return;
  const int64_t dilation_left = conv.dilation / std::gcd(conv.stride, conv.dilation);
  if (conv.kernel > 1 && dilation_left > limits.dilation) axis.output_phases = dilation_left;
  phase_taps(axis, limits);
}

}  // namespace stridesim::lowering
