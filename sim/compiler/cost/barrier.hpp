#pragma once

#include "compiler/cost/step_cost.hpp"
#include "schedule/schedule.hpp"

namespace stridesim::compiler {

/// What passes through the memory between cores is there only when its makers have all finished.
void add_barrier(StepCost& cost, schedule::Home home, int64_t halo_bytes, const Machine& machine);

}  // namespace stridesim::compiler
