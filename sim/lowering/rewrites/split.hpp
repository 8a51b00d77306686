#pragma once

#include <algorithm>

#include "graph/axis_rewrite.hpp"

namespace stridesim::lowering {

/// Cuts the kernel, or each of its phases, into equal parts that the engine takes. If those would
/// break another limit, each tap is a part, since a single tap has no stride or dilation.
inline void split(graph::AxisRewrite& axis, const WindowLimits& limits) {
  const Window whole = axis.phase_window();
  if (whole.has_large_stride() || (!axis.parts && limits.admit(whole))) return;
  TapParts parts = axis.parts.value_or(TapParts{1, whole.kernel});
  if (parts.most > limits.kernel)
    parts.most = ceil_div(parts.most, ceil_div(parts.most, limits.kernel));
  const auto is_legal = [&](const TapPart& part) {
    const Window window = parts.window_of(whole, part.count).window;
    return limits.admit(window) && !window.has_large_stride();
  };
  axis.parts =
      parts.most > 1 && std::ranges::all_of(parts.of(whole.kernel), is_legal) ? parts : TapParts{};
}

}  // namespace stridesim::lowering
