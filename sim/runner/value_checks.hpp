#pragma once

#include "isa/program/program.hpp"
#include "stridesim/tensor.hpp"

namespace stridesim::runner {

/// Refuses constants and inputs that fp16 makes infinite, and gives the constants' warnings. It
/// reads the weights, so it is called before the simulation, during which their file may change.
std::vector<std::string> check_operands(const isa::Program& program,
                                        const std::vector<Tensor>& inputs);

/// Refuses a layer with a result that fp16 made infinite. If it may overflow, there is only
/// a warning.
std::string check_overflow(const isa::Layer& layer);

}  // namespace stridesim::runner
