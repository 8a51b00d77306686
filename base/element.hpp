#pragma once

#include <cstddef>
#include <limits>

#include "base/integers.hpp"
#include "base/names.hpp"

namespace stridesim {

constexpr auto names_of(ElementType /*tag*/) {
  return spelled("fp16", "fp32", "fp64", "int8", "uint8", "int32", "int64", "bool");
}

constexpr int64_t bytes_of(ElementType type) {
  switch (type) {
    case ElementType::fp16: return 2;
    case ElementType::fp32:
    case ElementType::int32: return 4;
    case ElementType::fp64:
    case ElementType::int64: return 8;
    default: return 1;
  }
}

constexpr bool is_float(ElementType type) { return type <= ElementType::fp64; }

/// What the conv engine sums products of `type` in.
constexpr ElementType accumulator_type(ElementType type) {
  return is_float(type) ? ElementType::fp32 : ElementType::int32;
}

/// Converts `count` packed elements, at any alignment. Floats round to nearest even; a conversion
/// to an integer truncates and saturates, and NaN gives 0.
void convert(const std::byte* from, ElementType from_type, std::byte* to, ElementType to_type,
             int64_t count);

/// A stored integer q stands for (q − zero_point) · scale.
struct Quantization {
  float scale = 1;
  int64_t zero_point = 0;

  bool operator==(const Quantization&) const = default;
};

struct Clamp {
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();

  bool operator==(const Clamp&) const = default;
};

}  // namespace stridesim
