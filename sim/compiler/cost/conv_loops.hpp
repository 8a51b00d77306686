#pragma once

#include "compiler/cost/conv_cost.hpp"
#include "compiler/cost/step_cost.hpp"

namespace stridesim::compiler {

/// The SRAM that tiles take with these slots.
int64_t buffer_bytes(const TileCost& tiles, const schedule::Slots& slots);

/// A Conv's time with its tiles in this order and these slots.
StepCost conv_step_cost(const TileCost& tiles, schedule::Outer outer, const schedule::Slots& slots,
                        const Machine& machine);

}  // namespace stridesim::compiler
