#pragma once

#include "compiler/assembler.hpp"
#include "compiler/conv/problem.hpp"
#include "graph/graph.hpp"

namespace stridesim::compiler {

/// Puts an integer Conv's scales and weight zero points in memory, and points `problem` at them.
void place_parameters(Assembler& assembler, const graph::IntegerConv& conv, ConvProblem& problem);

}  // namespace stridesim::compiler
