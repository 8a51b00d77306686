#pragma once

#include "graph/graph.hpp"
#include "isa/hardware.hpp"
#include "lowering/options.hpp"

namespace stridesim::compiler {

/// Of the lowerings that the hardware allows for this Conv, the one with the least estimated
/// cycles for the layer by itself.
Lowering cheapest_lowering(const graph::Graph& graph, const graph::Node& conv,
                           const isa::Hardware& hardware);

}  // namespace stridesim::compiler
