#pragma once

#include <algorithm>

#include "graph/axis_rewrite.hpp"

namespace stridesim::lowering {

/// The Conv runs at the largest legal divisor of its stride, and surplus outputs are dropped.
inline void subsample(graph::AxisRewrite& axis, const WindowLimits& limits) {
  Window& conv = axis.conv;
  const int64_t stride = largest_divisor(conv.stride, std::min(conv.kernel, limits.stride));
  axis.keep_every = conv.stride / stride;
  conv.stride = stride;
}

}  // namespace stridesim::lowering
