#pragma once

#include "isa/hardware/hardware.hpp"
#include "isa/program/program.hpp"

namespace stridesim::isa {

/// Refuses, naming the instruction, a program that is malformed, leaves an address space, waits
/// for an instruction that is not earlier, has overlapping accesses that no wait orders, or reads
/// bytes (its outputs included) that nothing wrote. What a unit cannot do is the unit's to refuse.
void verify(const Program& program, const Hardware& hardware);

}  // namespace stridesim::isa
