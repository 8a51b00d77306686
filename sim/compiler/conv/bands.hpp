#pragma once

#include "compiler/conv/planner.hpp"
#include "compiler/conv/weights.hpp"

namespace stridesim::compiler {

/// Plans a Conv and emits it. Under conv.wait_for_input the input is first brought on chip, whole
/// or in bands.
void emit_conv(Assembler& assembler, ConvPlanner& planner, const ConvProblem& problem,
               WeightLoader& weights);

}  // namespace stridesim::compiler
