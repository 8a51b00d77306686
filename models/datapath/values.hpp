#pragma once

#include <array>
#include <cmath>

#include "models/datapath/rows.hpp"

// Stored elements to numbers and back. `Real` is float, or double where float would lose digits.
// Exact arithmetic takes int64_t or uint64_t in its place.
namespace stridesim::models {

template <class Real>
inline constexpr ElementType kTypeOf = std::is_same_v<Real, float>     ? ElementType::fp32
                                       : std::is_same_v<Real, double>  ? ElementType::fp64
                                       : std::is_same_v<Real, int64_t> ? ElementType::int64
                                                                       : ElementType::uint64;

/// The nearest `Real`, saturating.
template <class Real>
Real nearest(double value) {
  Real result = 0;
  convert(reinterpret_cast<const std::byte*>(&value), ElementType::fp64,
          reinterpret_cast<std::byte*>(&result), kTypeOf<Real>, 1);
  return result;
}

/// Integers are added and multiplied unsigned, where overflow wraps.
template <class Real>
auto wrapping(Real value) {
  return static_cast<std::conditional_t<std::is_integral_v<Real>, std::uint64_t, Real>>(value);
}

template <class Real>
using Values = std::array<Real, kPatchElements>;

/// Room for a patch of any type.
using PackedPatch = std::array<std::byte, kPatchElements * sizeof(double)>;

/// Whether fp32 cannot hold the operand's values.
inline bool needs_double(const isa::Operand& operand) {
  return !operand.quantization && operand.type != ElementType::fp32 && bytes_of(operand.type) >= 4;
}

/// NaN stays NaN.
template <class Real>
Real clamped(Real value, Real low, Real high) {
  const Real raised = value < low ? low : value;
  return raised > high ? high : raised;
}

/// NaN wins.
template <class Real>
Real larger(Real x, Real y) {
  return y > x || std::isnan(y) ? y : x;
}
template <class Real>
Real smaller(Real x, Real y) {
  return y < x || std::isnan(y) ? y : x;
}

/// std::nearbyint in a form that vectorises everywhere: floats from 2^23 up have no fraction.
inline float nearest_even(float value) {
  constexpr float kWhole = 0x1p23F;
  const float size = std::abs(value);
  return size < kWhole ? std::copysign((size + kWhole) - kWhole, value) : value;
}

/// Reads a patch and undoes the operand's quantisation.
template <class Real>
void read(ConstBytes memory, const isa::Operand& operand, const Patch& patch, Values<Real>& values);

/// Applies the operand's quantisation, which spoils `values`, and writes a patch. Says whether
/// fp16 made a finite value infinite.
template <class Real>
bool write(Values<Real>& values, const isa::Operand& operand, const Patch& patch, Bytes memory);

/// Gives values as they would be after storing them as `type`.
template <class Real>
void round_to(ElementType type, Real* values, int64_t count);
template <class Real>
void round_to(const Grid& grid, Real* values, int64_t count);

}  // namespace stridesim::models
