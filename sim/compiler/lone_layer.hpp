#pragma once

#include <functional>
#include <span>

#include "graph/graph.hpp"

namespace stridesim::compiler {

/// The nodes of one source as a graph of their own. Of the tensors that they read and the one that
/// they give, those that are `in_memory` become its inputs and its output.
graph::Graph lone_layer(const graph::Graph& graph, std::span<const graph::Node> nodes,
                        const std::function<bool(graph::ValueId)>& in_memory);

}  // namespace stridesim::compiler
