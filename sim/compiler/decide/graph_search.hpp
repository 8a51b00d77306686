#pragma once

#include "compiler/decide/estimate.hpp"
#include "compiler/decide/groups.hpp"
#include "compiler/decide/pins.hpp"

namespace stridesim::compiler {

/// Picks every step's plan, every result's home and the groups together, by dynamic programming
/// over the steps in order. It minimises the cycles plus `cycles_per_pj` times the energy. The
/// plans were chosen by the catalogue's own weight. Throws a Misfit for a layer that cannot fit.
Estimated search_graph(const graph::Graph& graph, const Outline& outline, const Pinned& pinned,
                       Catalogue& catalogue, Groups& groups, double cycles_per_pj);

}  // namespace stridesim::compiler
