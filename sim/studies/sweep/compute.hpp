#pragma once

#include <functional>
#include <vector>

#include "graph/graph.hpp"
#include "studies/sweep/store.hpp"

namespace stridesim::studies::sweep {

/// One of `count` disjoint parts of a sweep. Points that share a reference stay together.
struct Shard {
  int64_t index = 0;
  int64_t count = 1;
};

struct Census {
  int64_t points = 0;
  int64_t finished = 0;  ///< Those that need no run, references included.
  int64_t invalid = 0;   ///< Those of them that never had one.
  std::string first_invalid;
};

Census take_census(const Sweep& sweep, const Store& store, Shard shard = {});

struct ComputeOptions {
  Shard shard;
  int64_t workers = 0;  ///< 0 for every core.
  std::function<void(double)> progress;
};

/// Runs and stores what the store lacks, each point in a process of its own. `networks` are the
/// sweep's workloads.
void compute(const Sweep& sweep, const std::vector<graph::Graph>& networks, const Store& store,
             const ComputeOptions& options = {});

}  // namespace stridesim::studies::sweep
