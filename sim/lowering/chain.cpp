#include "lowering/chain.hpp"

#include <utility>

namespace stridesim::lowering {

bool needs_lowering(const std::vector<Window>& windows, const WindowLimits& limits) {
  return std::ranges::any_of(windows, [&](const Window& window) {
    return window.has_large_stride() || !limits.admit(window);
  });
}

Chain chain_of(const Method& method, const std::vector<Window>& windows,
               const WindowLimits& limits) {
  Chain chain;
  for (const Window& window : windows) chain.axes.push_back({.conv = window});
  if (!method.rewrite) return chain;
  const auto apply = [&](const Rewrite& rewrite) {
    const std::vector<graph::AxisRewrite> before = chain.axes;
    for (graph::AxisRewrite& axis : chain.axes) rewrite.apply(axis, limits);
    if (chain.axes != before && std::ranges::count(chain.rewrites, rewrite.name) == 0)
      chain.rewrites.push_back(rewrite.name);
  };
  apply(*method.rewrite);
  std::ranges::for_each(kClosingRewrites, apply);
  if (!chain.any(&graph::AxisRewrite::slices)) return chain;
  // The slice comes after the padding, so a Pad takes that over.
  for (graph::AxisRewrite& axis : chain.axes) {
    axis.pad_before = std::exchange(axis.conv.pad_before, 0);
    axis.pad_after = std::exchange(axis.conv.pad_after, 0);
  }
  return chain;
}

}  // namespace stridesim::lowering
