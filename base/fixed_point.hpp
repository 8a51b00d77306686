#pragma once

#include <cstdint>

#include "base/element.hpp"

// The parameters of integer-only quantised arithmetic, as TensorFlow Lite defines it.
namespace stridesim {

/// Stands for value · 2^(shift − 31). It is applied by a shift to the left, a rounding doubling
/// high multiply, and a rounding shift to the right. The default is 1.
struct Multiplier {
  static constexpr int kLeastShift = -31;
  static constexpr int kMostShift = 30;

  std::int32_t value = 1 << 30;
  std::int32_t shift = 1;

  /// Refuses a number that is not finite, or too large.
  static Multiplier nearest(double real);

  /// In a list it is an int64, with the shift in the upper half. A shift out of range saturates.
  int64_t packed() const;
  static Multiplier unpacked(int64_t entry);

  bool operator==(const Multiplier&) const = default;
};

/// How a step of the vector unit computes on stored integers less their zero points, in place of
/// the real numbers that they stand for. docs/isa.md has the formula of each function.
struct FixedPoint {
  Multiplier first;
  Multiplier second;
  Multiplier result;
  std::int32_t left_shift = 0;
  bool rounds_once = false;  ///< A list's multipliers are cut to 16 bits, and scale 48-bit sums.
  Clamp clamp;               ///< Of the stored result.

  bool operator==(const FixedPoint&) const = default;
};

}  // namespace stridesim
