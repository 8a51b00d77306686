#pragma once

#include <algorithm>

#include "schedule/schedule.hpp"

namespace stridesim::compiler {

struct LayerEstimate {
  int64_t source = 0;
  std::size_t position = 0;  ///< Among the layers of the outline, and so of the program.
  std::size_t group = 0;     ///< In the schedule.
  double cycles = 0;
  double sure_cycles = 0;  ///< The engine's own time, or that of loading its weights if longer.
  double energy_pj = 0;    ///< Without leakage.

  /// By how much `cycles` may be off.
  double error_cycles() const {
    // The rest is waits, much of which other work may hide or prolong.
    constexpr double kUnsureShare = 0.4;
    return kUnsureShare * std::max(0.0, cycles - sure_cycles);
  }
};

/// A schedule, and what the cost model expects of it.
struct Estimated {
  schedule::Decision decision;
  std::vector<LayerEstimate> layers;  ///< Those that have steps.
  double cycles = 0;
  double energy_pj = 0;
};

}  // namespace stridesim::compiler
