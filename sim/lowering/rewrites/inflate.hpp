#pragma once

#include "graph/axis_rewrite.hpp"

namespace stridesim::lowering {

/// Zero taps fill a dilation that is too large. They also extend the kernel to the stride, if the
/// engine takes that stride, and the end padding makes room for them.
inline void inflate(graph::AxisRewrite& axis, const WindowLimits& limits) {
  Window& conv = axis.conv;
  if (conv.kernel > 1) {
    axis.tap_spacing = conv.dilation / largest_divisor(conv.dilation, limits.dilation);
    conv.kernel = (conv.kernel - 1) * axis.tap_spacing + 1;
    conv.dilation /= axis.tap_spacing;
  }
  if (!conv.has_large_stride() || conv.stride > limits.stride) return;
  if (conv.dilation > limits.dilation) conv.dilation = 1;  // It has one tap.
  axis.zero_taps = conv.stride - conv.kernel;
  conv.kernel = conv.stride;
  conv.pad_after += axis.zero_taps * conv.dilation;
}

}  // namespace stridesim::lowering
