#pragma once

#include "graph/graph.hpp"

namespace stridesim::lowering {

/// Keeps in fp32 what can be far larger than its operands, such as a square, an exponential or a
/// long sum, and what is computed from that, as automatic mixed precision does. That ends at a
/// function with a small range, or at the engine. If the engine `multiplies_fp32`, it goes on
/// through a Conv that sums such values for a root, a logarithm or a division.
void widen_growing_values(graph::Graph& graph, bool multiplies_fp32);

}  // namespace stridesim::lowering
