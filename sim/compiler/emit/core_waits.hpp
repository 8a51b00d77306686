#pragma once

#include <span>

#include "isa/program/instruction.hpp"

namespace stridesim::compiler {

/// Makes each read of the memory wait for what other cores have stored there. The cores never read
/// each other's stores between two `exchanges`, which are positions among the instructions. So the
/// parts of a step do not wait for each other, though their addresses interleave.
void derive_core_waits(std::span<isa::Instruction> instructions,
                       std::span<const std::size_t> exchanges);

}  // namespace stridesim::compiler
