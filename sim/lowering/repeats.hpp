#pragma once

#include "graph/graph.hpp"

namespace stridesim::lowering {

/// Folds a step that only repeats elements, as a nearest Resize or an Expand does, into the
/// loads of the one elementwise step that reads it. That step then broadcasts the small tensor, and
/// the large one is never made.
void fold_repeats(graph::Graph& graph);

}  // namespace stridesim::lowering
