#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "base/element.hpp"
#include "graph/primitives.hpp"
#include "stridesim/tensor.hpp"

// The reference evaluator's kernels, one for each primitive.
namespace stridesim::graph::reference {

/// Inputs that shape inference has accepted, and the shape and type of a result that is not empty.
struct Operands {
  std::vector<const Tensor*> inputs;
  Shape shape;
  ElementType type = ElementType::fp32;
};

Tensor compute(const Conv& conv, const Operands& operands);
Tensor compute(const Pool& pool, const Operands& operands);
Tensor compute(const Elementwise& elementwise, const Operands& operands);
Tensor compute(const Resample& resample, const Operands& operands);
Tensor compute(const Pad& pad, const Operands& operands);
Tensor compute(const StrideSlice& slice, const Operands& operands);
Tensor compute(const Reshape& reshape, const Operands& operands);
Tensor compute(const Transpose& transpose, const Operands& operands);
Tensor compute(const Slice& slice, const Operands& operands);
Tensor compute(const Gather& selection, const Operands& operands);
Tensor compute(const Overwrite& overwrite, const Operands& operands);
Tensor compute(const Lookup& lookup, const Operands& operands);
Tensor compute(const Sort& sort, const Operands& operands);
Tensor compute(const Concat& concat, const Operands& operands);

/// As for Conv::spread.
Tensor spread_out(const Tensor& image, const Shape& spread, double fill);

Tensor dequantize(const Tensor& stored, const Quantization& quantization);
Tensor quantize(const Tensor& reals, const Quantization& quantization, ElementType type,
                ElementType quotient_type = ElementType::fp32);

/// Less its zero points, of which there are none, one, or one for each position on the first axis.
Tensor centred(const Tensor& stored, const std::vector<int64_t>& zero_points);

/// An integer Conv's result from its sums, before any clamp.
Tensor rescaled(const Tensor& sums, const IntegerConv& conv, ElementType type);

/// The same for one with multipliers.
Tensor rescaled_in_fixed_point(const Tensor& sums, const IntegerConv& conv, ElementType type);

/// An Elementwise or a Pool whose operands have a `fixed_point`.
Tensor compute_in_fixed_point(const Primitive& primitive, const QuantizedOperands& quantized,
                              const Operands& operands);

/// A tensor seen as an array of float, double, int64_t or uint64_t.
template <class T>
class Array {
 public:
  static constexpr ElementType kType = std::is_same_v<T, float>    ? ElementType::fp32
                                       : std::is_same_v<T, double> ? ElementType::fp64
                                       : std::is_signed_v<T>       ? ElementType::int64
                                                                   : ElementType::uint64;

  /// The elements start unset.
  explicit Array(const Shape& shape) : tensor_(kType, shape) {}

  /// For reading. It copies only to convert, or to align bytes that were adopted from a file.
  explicit Array(const Tensor& source) : tensor_(source) {
    const bool aligned = reinterpret_cast<std::uintptr_t>(source.data()) % alignof(T) == 0;
    if (aligned && source.type() == kType) return;
    tensor_ = Tensor(kType, source.shape());
    convert(source.data(), source.type(), tensor_.data(), kType, source.count());
  }

  const T* data() const { return reinterpret_cast<const T*>(tensor_.data()); }
  T* data() { return reinterpret_cast<T*>(tensor_.data()); }
  const Tensor& tensor() const { return tensor_; }

 private:
  Tensor tensor_;
};

/// A real number as the nearest T.
template <class T>
T as_number(double value) {
  return *Array<T>(Tensor::from_reals(ElementType::fp64, {}, {value})).data();
}

/// Integers are added and multiplied unsigned, where overflow wraps and is not undefined.
template <class T>
auto wrapping(T value) {
  return static_cast<std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>>(value);
}

/// A NaN in either gives NaN.
template <class T>
T greatest(T x, T y) {
  return std::isnan(y) ? y : std::max(x, y);
}
template <class T>
T least(T x, T y) {
  return std::isnan(y) ? y : std::min(x, y);
}

}  // namespace stridesim::graph::reference
