#pragma once

#include <functional>

#include "graph/axis_rewrite.hpp"
#include "graph/graph.hpp"

namespace stridesim::lowering {

/// Appends a dilated Conv as an undilated one for each of the `output_phases` of its `axes`. Each
/// reads a view of the input, and their results interleave. `append` adds one of them to the graph.
void append_output_phases(graph::Graph& graph, const graph::Node& conv,
                          const std::vector<graph::AxisRewrite>& axes,
                          const std::function<void(graph::Node)>& append);

}  // namespace stridesim::lowering
