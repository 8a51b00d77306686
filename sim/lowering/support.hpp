#pragma once

#include <vector>

#include "graph/graph.hpp"
#include "isa/hardware/hardware.hpp"
#include "lowering/limits.hpp"
#include "lowering/options.hpp"

namespace stridesim::lowering {

/// Every reason why the hardware cannot run a lowered graph, in the order of its source nodes.
/// `found` are those against the source graph; a limit that is broken there is not reported twice.
std::vector<Objection> objections_to(const graph::Graph& lowered, const isa::Hardware& hardware,
                                     std::vector<Objection> found = {});

/// Refuses the graph if there are objections, listing every node and reason, on the grounds of the
/// first.
void require_none(const std::vector<Objection>& objections, const graph::Graph& graph);

/// Refuses a lowered graph that the hardware cannot run.
void require_support(const graph::Graph& lowered, const isa::Hardware& hardware);

}  // namespace stridesim::lowering
