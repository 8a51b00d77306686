// Conversions to and from quantised tensors, and the products that take such tensors.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/operators/context.hpp"
#include "graph/operators/products.hpp"
#include "graph/operators/table.hpp"
#include "graph/quantization.hpp"

namespace stridesim::graph {
namespace {

// Scales and zero points are read as the network is built, so their number is checked first.
constexpr int64_t kChannelLimit = int64_t{1} << 24;

using Quantizations = std::vector<Quantization>;

/// Where a tensor's scale and zero point are among a call's inputs.
struct Positions {
  std::optional<std::size_t> scale;
  std::size_t zero_point = 0;
};

std::vector<double> read_parameter(Context& call, std::size_t position, int64_t channels) {
  const Value value = call.constant_input(position);
  const int64_t count = element_count(value.shape);
  if (count == 1 || (count == channels && count > 0 && value.shape.size() == 1)) {
    return read_constant(value).reals();
  }
  throw Error("",
              fmt::format("input {} ({}) must be one number{}", position + 1, describe(value.shape),
                          channels > 1 ? fmt::format(", or a list of {}", channels) : ""));
}

/// One in all, or one for each of `channels`.
Quantizations read_quantizations(Context& call, const Positions& at, int64_t channels = 1) {
  if (channels > kChannelLimit) {
    throw Error(
        "", fmt::format("{} quantised channels are past the limit of {}", channels, kChannelLimit));
  }
  const std::vector<double> scales =
      at.scale ? read_parameter(call, *at.scale, channels) : std::vector{1.0};
  std::vector<double> zero_points{0};
  if (call.has_input(at.zero_point)) {
    const ElementType type = call.type(call.input(at.zero_point));
    if (!is_8_bit(type) && type != ElementType::int32) {
      throw Error("", fmt::format("a zero point cannot be {}", name_of(type)));
    }
    zero_points = read_parameter(call, at.zero_point, channels);
  }
  Quantizations all(std::max(scales.size(), zero_points.size()));
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i] = {static_cast<float>(scales[i % scales.size()]),
              static_cast<int64_t>(zero_points[i % zero_points.size()])};
    if (std::isfinite(all[i].scale) && all[i].scale > 0) continue;
    throw Error("", fmt::format("a scale is {}, but must be positive and finite", all[i].scale));
  }
  return all;
}

ElementType require_8_bit(ElementType type, std::string_view what) {
  if (is_8_bit(type)) return type;
  throw Error("", fmt::format("{} is {}, but must be int8 or uint8", what, name_of(type)));
}

/// A quantised operand. Its zero point must have its type, so that it can serve as padding.
ValueId stored_input(Context& call, std::size_t position, std::size_t zero_point) {
  const ValueId id = position == 0 ? call.input(0) : call.weights_input(position);
  if (call.has_input(zero_point) && call.type(call.input(zero_point)) != call.type(id)) {
    throw Error("", fmt::format("input {} must have the type of input {}, whose zero point it is",
                                zero_point + 1, position + 1));
  }
  return id;
}

/// The parameters of a QuantizeLinear or DequantizeLinear.
Dequantized read_conversion(Context& call, ValueId x) {
  call.require("block_size", 0);
  int64_t axis = call.integer("axis", 1);
  if (element_count(call.shape(call.input(1))) == 1) return {x, read_quantizations(call, {1, 2})};
  axis = resolve_axis(axis, call.rank(x));
  return {x, read_quantizations(call, {1, 2}, call.shape(x)[axis]), axis};
}

/// Coefficients that lie along the quantised axis.
template <class Pick>
ValueId along_axis(Context& call, const Dequantized& conversion, Pick pick) {
  Shape shape(call.rank(conversion.stored), 1);
  shape[conversion.axis] = std::ssize(conversion.quantizations);
  return call.coefficients(shape, [all = conversion.quantizations, pick] {
    std::vector<double> numbers(all.size());
    std::ranges::transform(all, numbers.begin(), pick);
    return numbers;
  });
}

ValueId dequantize_linear(Context& call) {
  const ValueId x = stored_input(call, 0, 2);
  if (call.type(x) != ElementType::int32) require_8_bit(call.type(x), "input 1");
  call.require("output_dtype", 0);
  const Dequantized conversion = read_conversion(call, x);
  const ElementType type = call.type(call.input(1));
  if (!is_float(type)) throw Error("", "the scale must be a float");

  ValueId y = kNoValue;
  if (conversion.quantizations.size() == 1) {
    y = call.emit(dequantizing(conversion.quantizations[0]), {x}, type);
  } else {
    const auto offset = [](const Quantization& each) { return -each.zero_point; };
    const ValueId steps =
        call.emit_internal(Elementwise{Function::add}, {x, along_axis(call, conversion, offset)});
    y = call.emit(Elementwise{Function::multiply},
                  {steps, along_axis(call, conversion, std::mem_fn(&Quantization::scale))}, type);
  }
  call.note_dequantized(y, conversion);
  return y;
}

ElementType quantized_type(Context& call) {
  constexpr int64_t kOnnxUint8 = 2;
  constexpr int64_t kOnnxInt8 = 3;
  const int64_t asked = call.integer("output_dtype", 0);
  if (call.has_input(2)) return require_8_bit(call.type(call.input(2)), "the zero point");
  if (asked == kOnnxInt8) return ElementType::int8;
  if (asked != 0) call.require("output_dtype", kOnnxUint8);
  return ElementType::uint8;
}

ValueId quantize_linear(Context& call) {
  const ValueId x = call.input(0);
  call.allow("saturate");  // It concerns 8-bit floats only.
  call.require("precision", 0);
  const ElementType type = quantized_type(call);
  const Dequantized conversion = read_conversion(call, x);
  if (conversion.quantizations.size() == 1) {
    return call.emit(quantizing(conversion.quantizations[0]), {x}, type);
  }
  const ValueId steps = call.emit_internal(
      Elementwise{.function = Function::divide, .quantized = {.output = Quantization{}}},
      {x, along_axis(call, conversion, std::mem_fn(&Quantization::scale))});
  return call.emit(Elementwise{Function::add},
                   {steps, along_axis(call, conversion, std::mem_fn(&Quantization::zero_point))},
                   type);
}

/// The two forms of an integer product: where their operands are, and what they give.
struct Form {
  std::size_t weights = 0;
  Positions of_input;
  Positions of_weights;
  std::optional<Positions> of_output;  ///< None for int32 sums.
};
constexpr Form kInteger{1, {std::nullopt, 2}, {std::nullopt, 3}};
constexpr Form kQLinear{3, {1, 2}, {4, 5}, Positions{6, 7}};

/// `filters_of` gives the number of output channels from the weights' shape.
template <class Filters>
Product read_product(Context& call, const Form& form, Filters filters_of) {
  Product product{.input = stored_input(call, 0, form.of_input.zero_point),
                  .weights = stored_input(call, form.weights, form.of_weights.zero_point),
                  .type = ElementType::int32};
  require_8_bit(call.type(product.input), "the first operand");
  require_8_bit(call.type(product.weights), "the second operand");
  const Shape weights = call.shape(product.weights);
  const int64_t filters = weights.size() < 2 ? 1 : filters_of(weights);

  const Quantization input = read_quantizations(call, form.of_input)[0];
  Conv conv{.integer =
                integer_conv(input, read_quantizations(call, form.of_weights, filters), filters)};
  if (form.of_output) {
    product.type =
        require_8_bit(call.type(call.input(form.of_output->zero_point)), "the output's zero point");
    quantize_result(conv, read_quantizations(call, *form.of_output)[0]);
  } else {
    conv.integer.scales.clear();
  }
  product.integer = std::move(conv.integer);
  return product;
}

ValueId integer_convolution(Context& call, const Form& form, ValueId bias) {
  if (bias != kNoValue && call.type(bias) != ElementType::int32) {
    throw Error("", fmt::format("the bias is {}, but must be int32", name_of(call.type(bias))));
  }
  return convolve(call, read_product(call, form, [](const Shape& w) { return w.front(); }), bias);
}

ValueId integer_matrix_product(Context& call, const Form& form) {
  return multiply_matrices(call, read_product(call, form, [](const Shape& b) { return b.back(); }));
}

}  // namespace

std::vector<Operator> quantized_operators() {
  return {
      {"ConvInteger", "Conv on 8-bit operands, with int32 results",
       [](Context& call) { return integer_convolution(call, kInteger, kNoValue); }},
      {"DequantizeLinear", "From int8, uint8 or int32, per tensor or per axis", dequantize_linear},
      {"MatMulInteger", "MatMul on 8-bit operands, with int32 results",
       [](Context& call) { return integer_matrix_product(call, kInteger); }},
      {"QLinearConv", "Conv on 8-bit tensors, with weights scaled per tensor or per channel",
       [](Context& call) { return integer_convolution(call, kQLinear, call.optional_input(8)); }},
      {"QLinearMatMul", "MatMul on 8-bit tensors, with B scaled per tensor or per column",
       [](Context& call) { return integer_matrix_product(call, kQLinear); }},
      {"QuantizeLinear", "To int8 or uint8, per tensor or per axis", quantize_linear},
  };
}

}  // namespace stridesim::graph
