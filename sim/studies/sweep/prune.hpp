#pragma once

#include <optional>
#include <vector>

#include "studies/sweep/compute.hpp"

// Branch and bound over a sweep's designs.
namespace stridesim::studies::sweep {

/// What a sweep left out. By default, nothing.
struct Pruning {
  enum class Fate : char {
    kept,
    misses,  ///< Its bounds miss the goal.
    beaten,  ///< It may meet the goal, but is not the best.
  };

  std::vector<Fate> fates;           ///< By design.
  std::optional<Rank> best_beaten;   ///< No design that was left out meets the goal and is better.
  PerEnum<Estimates, bool> is_open;  ///< Whether a design that was left out could win.

  Fate fate_of(int64_t design) const { return fates.empty() ? Fate::kept : fates[design]; }
  bool has(int64_t design) const { return fate_of(design) != Fate::kept; }
};

/// Computes designs in the order of their bounds, until no other could be the best or the nearest.
/// It then looks for those that win if the estimates err, while under a quarter have run. Which
/// designs it keeps depends neither on the workers nor on what the store held before.
Pruning compute_pruned(const Sweep& sweep, const std::vector<Workload>& workloads,
                       const Store& store, const ComputeOptions& options = {});

}  // namespace stridesim::studies::sweep
