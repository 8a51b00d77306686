#pragma once

#include <functional>
#include <vector>

#include "studies/sweep/store.hpp"

namespace stridesim::studies::sweep {

/// One of `count` disjoint parts of a sweep. Points that share a reference stay together.
struct Shard {
  int64_t index = 0;
  int64_t count = 1;
};

struct Census {
  int64_t points = 0;
  std::vector<int64_t> unfinished;  ///< The points that need a run, or whose reference does.
  std::string first_unfinished;     ///< Why the first of those has no result.
  int64_t invalid = 0;              ///< Those that can have no run.
  std::string first_invalid;

  int64_t reused() const { return points - std::ssize(unfinished) - invalid; }
};

Census take_census(const Sweep& sweep, const Store& store, Shard shard = {});

struct ComputeOptions {
  int64_t workers = 0;  ///< 0 for every core.
  std::function<void(double)> progress;
};

/// Runs and stores what the census found lacking, and what its results call for, each run in a
/// process of its own.
void compute(const Sweep& sweep, const std::vector<Workload>& workloads, const Store& store,
             const Census& census, const ComputeOptions& options = {});

}  // namespace stridesim::studies::sweep
