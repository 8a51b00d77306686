#pragma once

#include <optional>
#include <set>
#include <string>

#include "studies/sweep/decision.hpp"

namespace stridesim::report {

inline constexpr int64_t kPagePointLimit = 20'000;

/// Claims what `write_sweep` writes, before the inputs are read.
void claim_sweep_files(const std::string& folder);

struct WrittenPoints {
  PerEnum<studies::sweep::Status, int64_t> counts;
  std::set<std::string> warnings;
};

/// Writes sweep.csv with every point, designs.csv with every design, and sweep.json and report.html
/// with the first designs, up to kPagePointLimit points.
WrittenPoints write_sweep(const studies::sweep::Sweep& sweep, const studies::sweep::Store& store,
                          const std::optional<studies::sweep::GoalDecision>& decision,
                          const std::string& folder, const std::string& command);

struct SweepCounts {
  int64_t points = 0;
  int64_t computed = 0;
  int64_t reused = 0;
  int64_t failed = 0;  ///< Those that were to be run, and still have no result.
  int64_t pruned = 0;
};

/// What --json prints.
std::string json_text(const SweepCounts& counts, const studies::sweep::Sweep& sweep,
                      const std::optional<studies::sweep::GoalDecision>& decision);

}  // namespace stridesim::report
