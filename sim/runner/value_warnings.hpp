#pragma once

#include "isa/program/program.hpp"
#include "stridesim/tensor.hpp"

namespace stridesim::runner {

/// Warns of a program's constants, and of the inputs that fp16 makes infinite. It reads the
/// weights, so it is called before the simulation, during which their file is free to change.
std::vector<std::string> operand_warnings(const isa::Program& program,
                                          const std::vector<Tensor>& inputs);

/// Warns of a layer with a result that fp16 made infinite.
std::string overflow_warning(const isa::Layer& layer);

}  // namespace stridesim::runner
