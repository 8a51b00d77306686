#pragma once

#include "graph/operators/context.hpp"

// Conversions to and from quantised tensors, and the products that take such tensors. A scale or
// a zero point that is a constant goes into the instructions. One that is data costs further steps.

namespace stridesim::graph {

/// A tensor's scale and zero point. Either may be kNoValue, for 1 and 0.
struct Parameters {
  ValueId scale = kNoValue;
  ValueId zero_point = kNoValue;
  int64_t axis = 1;   ///< That they lie along, unless they are single numbers.
  int64_t block = 0;  ///< The positions on that axis that share each; 0 if they are lists.
  ElementType quotient_type = ElementType::fp32;  ///< That quantising divides in.
};

struct Quantized {
  ValueId stored = kNoValue;
  Parameters parameters;
};

/// The inputs at `position` and the two after it.
Quantized quantized_input(Context& call, std::size_t position);

/// One in all, or one for each of `channels`. None unless they are constants of that form.
std::optional<std::vector<Quantization>> constant_quantizations(Context& call,
                                                                const Parameters& parameters,
                                                                int64_t channels = 1);

/// Refuses one that a whole tensor cannot be quantised by.
const Quantization& require_positive(const Quantization& quantization);

/// Says if onnxruntime, which adds a constant bias to `depth` products in int32, could wrap.
void warn_of_wrapping_bias(Context& call, ValueId bias, int64_t depth);

ValueId dequantized(Context& call, const Quantized& x, ElementType type = ElementType::fp32);
ValueId quantized(Context& call, ValueId x, const Parameters& parameters, ElementType type);

/// function(x, factor), rounded to a whole number, plus the zero point, saturated to `type`.
ValueId rounded_to(Context& call, Function function, ValueId x, ValueId factor, ValueId zero_point,
                   ElementType type, ElementType quotient_type = ElementType::fp32);

/// To uint8, with the scale and the zero point that span the tensor's range and 0.
Quantized dynamically_quantized(Context& call, ValueId x);

/// The real product of two quantised matrices, plus a bias unless that is kNoValue.
ValueId real_matrix_product(Context& call, const Quantized& a, const Quantized& b, ValueId bias);

}  // namespace stridesim::graph
