#pragma once

#include <functional>
#include <vector>

#include "studies/sweep/census.hpp"

namespace stridesim::studies::sweep {

struct ComputeOptions {
  int64_t workers = 0;  ///< 0 for every core.
  std::function<void(double)> progress;
};

/// Runs and stores what the census found lacking, and what its results call for, each run in a
/// process of its own.
void compute(const Sweep& sweep, const std::vector<Workload>& workloads, const Store& store,
             const Census& census, const ComputeOptions& options = {});

}  // namespace stridesim::studies::sweep
