#pragma once

#include <utility>
#include <vector>

#include "graph/graph.hpp"

namespace stridesim::studies {

/// The values that have one place in two graphs, whatever their names: the results of Convs with
/// the same constants, and the inputs of sums and means, which could average a fault away. A place
/// that either graph has twice is left out.
std::vector<std::pair<graph::ValueId, graph::ValueId>> counterparts(const graph::Graph& source,
                                                                    const graph::Graph& lowered);

}  // namespace stridesim::studies
