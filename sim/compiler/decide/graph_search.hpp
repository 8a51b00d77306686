#pragma once

#include "compiler/decide/estimate.hpp"
#include "compiler/decide/groups.hpp"
#include "compiler/decide/pins.hpp"
#include "compiler/decide/plan_caches.hpp"

namespace stridesim::compiler {

/// What a search holds against a schedule, besides its cycles.
struct Preferences {
  double cycles_per_pj = 0;

  /// A group or a layer of an earlier schedule, to which a runner-up is wanted.
  const schedule::Group* avoided = nullptr;

  int64_t cores = 1;  ///< Each step that is not pinned runs on one core, or on so many.
};

/// Picks every step's plan and cores, every result's home and the groups together, by dynamic
/// programming over the steps in order. Throws a Misfit for a layer that cannot fit.
Estimated search_graph(const graph::Graph& graph, const Outline& outline, const Pinned& pinned,
                       PlanCaches& plan_caches, Groups& groups, AllShares& shares,
                       const Preferences& preferences);

}  // namespace stridesim::compiler
