#pragma once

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
Tensor compute(const Pad& pad, const Operands& operands);
Tensor compute(const StrideSlice& slice, const Operands& operands);
Tensor compute(const Reshape& reshape, const Operands& operands);
Tensor compute(const Transpose& transpose, const Operands& operands);
Tensor compute(const Slice& slice, const Operands& operands);
Tensor compute(const Gather& selection, const Operands& operands);
Tensor compute(const Concat& concat, const Operands& operands);

Tensor dequantize(const Tensor& stored, const Quantization& quantization);
Tensor quantize(const Tensor& reals, const Quantization& quantization, ElementType type);

/// Less its zero points, of which there are none, one, or one for each position on the first axis.
Tensor centred(const Tensor& stored, const std::vector<int64_t>& zero_points);

/// An integer Conv's result from its sums, before any clamp.
Tensor rescaled(const Tensor& sums, const IntegerConv& conv, ElementType type);

/// A tensor seen as an array of float, double or int64_t.
template <class T>
class Array {
 public:
  static constexpr ElementType kType = std::is_same_v<T, float>    ? ElementType::fp32
                                       : std::is_same_v<T, double> ? ElementType::fp64
                                                                   : ElementType::int64;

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

}  // namespace stridesim::graph::reference
