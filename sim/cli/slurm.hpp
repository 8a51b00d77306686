#pragma once

#include <string>
#include <vector>

#include "base/integers.hpp"

namespace stridesim::cli {

struct SlurmJob {
  std::string sweep;
  std::string folder;  ///< The nodes must see it, and this program, at the same paths.
  int64_t tasks = 1;   ///< Fewer are used if the cluster's arrays are smaller.
  std::vector<std::string> sbatch_options;
};

/// Runs the sweep's shards as a job array and waits for it. False if any task failed.
bool run_on_slurm(const SlurmJob& job);

}  // namespace stridesim::cli
