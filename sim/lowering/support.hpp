#pragma once

#include <vector>

#include "graph/graph.hpp"
#include "isa/hardware.hpp"
#include "lowering/options.hpp"

namespace stridesim::lowering {

/// The lowerings that the hardware has the units for, the preferred first.
std::vector<Lowering> available_lowerings(const isa::Hardware& hardware);

/// Refuses a lowered graph that the hardware cannot run, listing every node and reason.
void require_support(const graph::Graph& graph, const isa::Hardware& hardware);

}  // namespace stridesim::lowering
