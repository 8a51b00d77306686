#pragma once

#include <functional>

#include "graph/graph.hpp"
#include "lowering/options.hpp"

namespace stridesim::lowering {

/// Whether the node is a Conv with stride > kernel on some axis.
bool has_large_stride(const graph::Node& node);

/// What a method that rewrites makes of each spatial axis.
std::vector<graph::AxisRewrite> rewrite_axes(const Method& method,
                                             const std::vector<Window>& windows);

/// Picks a lowering, other than `automatic`, for a Conv with stride > kernel.
using Chooser = std::function<Lowering(const graph::Graph&, const graph::Node&)>;

/// Rewrites every Conv with stride > kernel, and records how in its source node.
void rewrite_strides(graph::Graph& graph, const Chooser& choose);

}  // namespace stridesim::lowering
