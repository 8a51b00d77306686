#pragma once

#include "compiler/decide/catalogue.hpp"
#include "compiler/decide/pins.hpp"

namespace stridesim::compiler {

struct Found {
  schedule::Decision decision;
  double cycles = 0;  ///< Estimated.
};

/// Picks every layer's way, every step's plan and every result's home together, by dynamic
/// programming over the steps in order. Refuses a layer that cannot fit.
Found search_graph(const graph::Graph& graph, const Outline& outline, const Pinned& pinned,
                   Catalogue& catalogue);

}  // namespace stridesim::compiler
