#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "stridesim/types.hpp"

namespace stridesim {

/// The distance in bytes between neighbours along each axis.
using Pitches = std::vector<int64_t>;

inline constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();

/// Rounds toward minus infinity, for a positive divisor.
constexpr int64_t floor_div(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

/// Rounds toward plus infinity, for a positive divisor.
constexpr int64_t ceil_div(int64_t a, int64_t b) { return a / b + (a % b > 0 ? 1 : 0); }

constexpr int64_t round_up(int64_t a, int64_t multiple) { return ceil_div(a, multiple) * multiple; }

constexpr double as_real(int64_t count) { return static_cast<double>(count); }

/// Multiplies sizes, sticking at kLargest so that a limit can be checked afterwards.
constexpr int64_t saturating_mul(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? kLargest : product;
}

/// The number of elements, sticking at kLargest.
inline int64_t element_count(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t size : shape) count = saturating_mul(count, size);
  return count;
}

/// The largest that is at most `most`.
constexpr int64_t largest_divisor(int64_t number, int64_t most) {
  int64_t divisor = number < most ? number : most;
  while (number % divisor != 0) --divisor;
  return divisor;
}

/// The bytes of the whole lines that `bytes` at `address` touch. A line is a power of two.
constexpr int64_t whole_line_bytes(int64_t address, int64_t bytes, int64_t line_bytes) {
  return ((address + bytes + line_bytes - 1) & -line_bytes) - (address & -line_bytes);
}

}  // namespace stridesim
