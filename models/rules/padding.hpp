#pragma once

#include <cstddef>
#include <span>

#include "isa/program/instruction.hpp"

namespace stridesim::models {

/// The bytes of a transfer's target that take the fill value.
int64_t padding_bytes(const isa::Transfer& transfer);

/// Writes the fill value at every padded position of the target, and nowhere else.
void write_padding(const isa::Transfer& transfer, std::span<std::byte> sram);

}  // namespace stridesim::models
