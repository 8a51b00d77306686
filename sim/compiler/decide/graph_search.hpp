#pragma once

#include "compiler/decide/catalogue.hpp"
#include "compiler/decide/lessons.hpp"
#include "compiler/decide/pins.hpp"

namespace stridesim::compiler {

/// What narrows or tilts a search.
struct Terms {
  const Pinned* pinned = nullptr;
  std::optional<schedule::Fetch> fetch;  ///< For every Conv that has it among several.
  const Lessons* lessons = nullptr;
};

struct Found {
  schedule::Decision decision;
  double cycles = 0;  ///< Estimated.
  double effort = 0;

  /// Those that are not pinned. Their plans live in the catalogue.
  std::vector<Taken> steps;
};

/// Picks every layer's way, every step's plan and every result's home together, by dynamic
/// programming over the steps in order. Refuses a layer that cannot fit.
Found search_graph(const graph::Graph& graph, const Outline& outline, Catalogue& catalogue,
                   const Terms& terms = {});

}  // namespace stridesim::compiler
