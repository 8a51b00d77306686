#pragma once

#include <span>

#include "isa/program/instruction.hpp"

namespace stridesim::compiler {

/// Gives each instruction the waits that make concurrent queues behave as program order does.
/// Accesses are compared by their lowest and highest address, and a wait that others imply is
/// left out.
void derive_waits(std::span<isa::Instruction> instructions);

}  // namespace stridesim::compiler
