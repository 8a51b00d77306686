#pragma once

#include "compiler/assembler.hpp"
#include "compiler/conv/problem.hpp"
#include "compiler/conv/weights.hpp"

namespace stridesim::compiler {

/// Plans a Conv and emits its tiles.
void emit_tiles(Assembler& assembler, const ConvProblem& problem, WeightLoader& weights);

/// The same, but under conv.wait_for_input the input is first brought on chip, whole or in bands.
void emit_conv(Assembler& assembler, const ConvProblem& problem);

}  // namespace stridesim::compiler
