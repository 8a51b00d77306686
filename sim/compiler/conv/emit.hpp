#pragma once

#include "compiler/assembler.hpp"
#include "compiler/conv/plan.hpp"
#include "compiler/conv/weights.hpp"

namespace stridesim::compiler {

void emit_tiles(Assembler& assembler, const ConvProblem& problem, const ConvPlan& plan,
                WeightLoader& weights);

}  // namespace stridesim::compiler
