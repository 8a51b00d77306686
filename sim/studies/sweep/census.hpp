#pragma once

#include <span>
#include <vector>

#include "studies/sweep/runs.hpp"

// Which points of a sweep are still to run.
namespace stridesim::studies::sweep {

/// One of `count` disjoint parts of a sweep. Points that share a reference stay together, and under
/// rates so do those of a design.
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

/// Only the designs that have stored points are set up, so the others take next to no time.
Census take_census(const Sweep& sweep, const Store& store, Shard shard = {});

Census census_of_designs(const Sweep& sweep, const Store& store, std::span<const int64_t> designs);

}  // namespace stridesim::studies::sweep
