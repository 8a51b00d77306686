#pragma once

#include <optional>
#include <vector>

#include "studies/sweep/prune.hpp"

// Which design of a sweep meets its goal.
namespace stridesim::studies::sweep {

struct GoalDecision {
  int64_t designs = 0;
  int64_t meeting = 0;     ///< Among those that were not pruned.
  int64_t unfinished = 0;  ///< Those with a point that crashed, timed out or was never run.
  /// The best few that meet the goal, best first, as far as no pruned design could come between
  /// them. If none meets it, the one whose worst miss is least. Empty if no design runs every
  /// workload.
  std::vector<Design> leaders;
  /// The best design that meets the goal, if there is one. Pruning may have left that open.
  PerEnum<Estimates, std::optional<int64_t>> winners;
  Pruning pruning;
};

/// The sweep must have a goal.
GoalDecision decide(const Sweep& sweep, const Store& store, Pruning pruning = {});

}  // namespace stridesim::studies::sweep
