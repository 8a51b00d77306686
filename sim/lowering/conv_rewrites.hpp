#pragma once

#include <functional>

#include "graph/graph.hpp"
#include "lowering/chain.hpp"

namespace stridesim::lowering {

/// Whether the node is a Conv that has stride > kernel, or passes a limit, on some axis.
bool needs_lowering(const graph::Node& node, const WindowLimits& limits);

/// Picks a lowering, other than `automatic`, for such a node.
using Chooser = std::function<Lowering(const graph::Node&)>;

/// Rewrites every such node, and records how in its source node.
void rewrite_convs(graph::Graph& graph, const WindowLimits& limits, const Chooser& choose);

/// Whether it is a Conv of floats that sums its taps in another order than the source's, and so may
/// round otherwise.
bool reorders_float_sums(const graph::Graph& lowered, const graph::Node& node);

}  // namespace stridesim::lowering
