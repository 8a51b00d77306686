#pragma once

#include <vector>

#include "lowering/options.hpp"

// What a lowering makes of one Conv's windows, before any graph changes.
namespace stridesim::lowering {

/// Whether the engine takes such a Conv only by a choice of lowering, of which `none` may be one.
bool needs_lowering(const std::vector<Window>& windows, const WindowLimits& limits);

struct Chain {
  std::vector<graph::AxisRewrite> axes;
  std::vector<std::string_view> rewrites;  ///< The names of those that changed some axis, in order.

  bool any(bool (graph::AxisRewrite::*does)() const) const {
    return std::ranges::any_of(axes, does);
  }
};

/// The method's own rewrite, then the closing ones. `none` changes nothing.
Chain chain_of(const Method& method, const std::vector<Window>& windows,
               const WindowLimits& limits);

}  // namespace stridesim::lowering
