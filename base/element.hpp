#pragma once

#include <cstddef>
#include <limits>

#include "base/integers.hpp"
#include "base/names.hpp"

namespace stridesim {

constexpr auto names_of(ElementType /*tag*/) {
  return spelled("fp16", "fp32", "fp64", "int8", "uint8", "int32", "int64", "bool", "bf16", "int4",
                 "uint4", "int16", "uint16", "uint32", "uint64");
}

constexpr int64_t bytes_of(ElementType type) {
  switch (type) {
    case ElementType::fp16:
    case ElementType::bf16:
    case ElementType::int16:
    case ElementType::uint16: return 2;
    case ElementType::uint32:
    case ElementType::fp32:
    case ElementType::int32: return 4;
    case ElementType::fp64:
    case ElementType::uint64:
    case ElementType::int64: return 8;
    default: return 1;
  }
}

constexpr bool is_float(ElementType type) {
  return type <= ElementType::fp64 || type == ElementType::bf16;
}
constexpr bool is_4_bit(ElementType type) {
  return type == ElementType::int4 || type == ElementType::uint4;
}
constexpr bool is_8_bit(ElementType type) {
  return type == ElementType::int8 || type == ElementType::uint8;
}
constexpr bool is_unsigned(ElementType type) {
  using enum ElementType;
  return type == boolean || type == uint4 || type == uint8 || type == uint16 || type == uint32 ||
         type == uint64;
}

/// The least and the greatest value of a type, which are infinite for a float. A double cannot
/// hold the greatest 64-bit integers, but what it gives for them converts back to them.
double lowest_value(ElementType type);
double highest_value(ElementType type);

/// What the conv engine sums products of `type` in.
constexpr ElementType accumulator_type(ElementType type) {
  return is_float(type) ? ElementType::fp32 : ElementType::int32;
}

/// Converts `count` packed elements, at any alignment. Floats round to nearest even. An integer
/// that becomes another wraps. A float that becomes an integer truncates and saturates, and NaN
/// gives 0.
void convert(const std::byte* from, ElementType from_type, std::byte* to, ElementType to_type,
             int64_t count);

/// Whether any of `count` packed elements is finite, but would be infinite as fp16.
bool overflows_fp16(const std::byte* elements, ElementType type, int64_t count);

/// How every warning of that is worded.
std::string fp16_overflow_text(std::string_view what);

/// A stored integer q stands for (q − zero_point) · scale.
struct Quantization {
  float scale = 1;
  int64_t zero_point = 0;
  bool rounds_away = false;  ///< In quantising, a half goes away from zero, and not to even.

  bool operator==(const Quantization&) const = default;
};

/// The bits that a model stores for each element of a quantised constant.
struct QuantizedBits {
  int64_t own = 8;
  double shared = 0;  ///< Its share of the scales and zero points.

  double total() const { return static_cast<double>(own) + shared; }
};

/// The real numbers that a quantised tensor can hold.
struct Grid {
  ElementType type = ElementType::int8;
  Quantization quantization;

  bool operator==(const Grid&) const = default;
};

struct Clamp {
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();

  bool operator==(const Clamp&) const = default;
};

}  // namespace stridesim
