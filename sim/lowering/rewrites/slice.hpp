#pragma once

#include "graph/axis_rewrite.hpp"

namespace stridesim::lowering {

/// Where stride > kernel, a slice packs each window's taps, so the Conv steps by its kernel.
inline void slice(graph::AxisRewrite& axis, const WindowLimits& /*limits*/) {
  Window& conv = axis.conv;
  if (!conv.has_large_stride()) return;
  axis.slice = {conv.kernel, conv.stride, conv.dilation};
  conv.stride = conv.kernel;
  conv.dilation = 1;
}

}  // namespace stridesim::lowering
