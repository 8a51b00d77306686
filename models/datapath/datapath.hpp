#pragma once

#include <cstddef>
#include <span>

#include "isa/program/instruction.hpp"

// The arithmetic of the units, in plain C++, on the bytes of a verified instruction's operands.
// Results are the same bits on every host.
namespace stridesim::models {

using Bytes = std::span<std::byte>;
using ConstBytes = std::span<const std::byte>;

void execute(const isa::Conv& conv, ConstBytes sram, Bytes accumulators);
void execute(const isa::Drain& drain, ConstBytes accumulators, Bytes sram);
void execute(const isa::Map& map, Bytes sram);
void execute(const isa::Reduce& reduce, Bytes sram);

}  // namespace stridesim::models
