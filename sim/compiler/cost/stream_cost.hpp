#pragma once

#include "compiler/cost/machine.hpp"
#include "compiler/cost/step_cost.hpp"
#include "compiler/steps/work.hpp"

namespace stridesim::compiler {

struct StreamCost {
  StepCost step;
  int64_t buffer_bytes = 0;  ///< More than the plan allows, if even its smallest tiles are.
};

/// For any placed work but a Conv.
StreamCost stream_cost(const Work& work, const schedule::StreamPlan& plan, const Machine& machine);

}  // namespace stridesim::compiler
