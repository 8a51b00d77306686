#pragma once

#include <cstdint>
#include <vector>

namespace stridesim {

using std::int64_t;

/// A size for each axis, outermost first.
using Shape = std::vector<int64_t>;

/// A 4-bit element takes a byte, as an int8 or a uint8 of the same value would.
enum class ElementType {
  fp16,
  fp32,
  fp64,
  int8,
  uint8,
  int32,
  int64,
  boolean,
  bf16,
  int4,
  uint4,
  int16,
  uint16,
  uint32,
  uint64,
};

/// How a Conv is run if its stride exceeds its kernel, or it passes a limit of the engine.
/// docs/transform.md describes each.
enum class Lowering { none, slice, fused, inflate, subsample, phase, split, automatic };

/// `standard` is what the user gets without asking: float models in the hardware's first type.
enum class Precision { standard, fp16, fp32, int8, keep, bf16, int16 };

/// What the compiler minimises. docs/schedules.md has the rules.
enum class Objective { cycles, energy };

/// Whether bytes are moved and computed. The cycles are the same either way.
enum class Mode { values, timing_only };

}  // namespace stridesim
