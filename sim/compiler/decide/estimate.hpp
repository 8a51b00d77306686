#pragma once

#include "schedule/schedule.hpp"

namespace stridesim::compiler {

struct LayerEstimate {
  int64_t source = 0;
  std::size_t position = 0;  ///< Among the layers of the outline, and so of the program.
  std::size_t group = 0;     ///< In the schedule.
  double cycles = 0;
  double engine_cycles = 0;
  double energy_pj = 0;  ///< Without leakage.
};

/// A schedule, and what the cost model expects of it.
struct Estimated {
  schedule::Decision decision;
  std::vector<LayerEstimate> layers;  ///< Those that have steps.
  double cycles = 0;
  double energy_pj = 0;
};

}  // namespace stridesim::compiler
