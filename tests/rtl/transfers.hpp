#pragma once

#include <random>

#include "isa/program/instruction.hpp"
#include "tests/rtl/signals.hpp"

namespace stridesim::rtl {

/// A number from `low` to `high`. The standard distributions differ between libraries.
inline int64_t between(std::mt19937& random, int64_t low, int64_t high) {
  return low + static_cast<int64_t>(random() % (high - low + 1));
}

/// A load from an image of one to three spatial axes, with any windows, padding and alignment. It
/// reads below kSourceBytes, and writes from `target` to less than kTargetBytes above it.
isa::Transfer random_load(std::mt19937& random, int64_t target);

inline constexpr int64_t kSourceBytes = 1 << 18;
inline constexpr int64_t kTargetBytes = 1 << 15;

/// The descriptor that run_generator.sv takes.
Bits descriptor_of(const isa::Transfer& transfer);

}  // namespace stridesim::rtl
