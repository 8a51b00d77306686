#pragma once

#include <array>
#include <cmath>

#include "models/datapath/rows.hpp"

// Stored elements to numbers and back. `Real` is float, or double where float would lose digits.
namespace stridesim::models {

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

/// std::nearbyint in a form that vectorises everywhere: floats from 2^23 up have no fraction.
inline float nearest_even(float value) {
  constexpr float kWhole = 0x1p23F;
  const float size = std::abs(value);
  return size < kWhole ? std::copysign((size + kWhole) - kWhole, value) : value;
}

/// Reads a patch and undoes the operand's quantisation.
template <class Real>
void read(ConstBytes memory, const isa::Operand& operand, const Patch& patch, Values<Real>& values);

/// Applies the operand's quantisation, which spoils `values`, and writes a patch.
template <class Real>
void write(Values<Real>& values, const isa::Operand& operand, const Patch& patch, Bytes memory);

/// Gives values as they would be after storing them as `type`.
template <class Real>
void round_to(ElementType type, Real* values, int64_t count);

}  // namespace stridesim::models
