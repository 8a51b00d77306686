#pragma once

#include "graph/graph.hpp"

namespace stridesim::lowering {

/// Folds into each Conv the nodes that alone read its result: per-channel scales and shifts (batch
/// norm, bias) into its constants, and clamps and a residual add into its output stage.
void fold_into_convs(graph::Graph& graph);

}  // namespace stridesim::lowering
