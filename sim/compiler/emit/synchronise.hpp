#pragma once

#include <span>

#include "isa/program/instruction.hpp"

namespace stridesim::compiler {

/// An instruction that comes with this wait on the conv queue or a queue of loads is to wait for
/// all before it there.
inline constexpr int64_t kAllSoFar = -1;

/// Gives each instruction the waits that make its core's queues behave as program order does.
/// Accesses are compared by their lowest and highest address, and a wait that others imply is
/// left out.
void derive_waits(std::span<isa::Instruction> instructions);

}  // namespace stridesim::compiler
