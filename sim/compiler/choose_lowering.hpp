#pragma once

#include "graph/graph.hpp"
#include "isa/hardware/hardware.hpp"

namespace stridesim::compiler {

/// Rewrites each Conv with stride > kernel by the lowering that is estimated to take the fewest
/// cycles for that layer by itself, of those that the hardware can run.
void rewrite_strides_cheapest(graph::Graph& graph, const isa::Hardware& hardware);

}  // namespace stridesim::compiler
