// The convolutions and matrix products that take 8-bit operands.

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/operators/building.hpp"
#include "graph/operators/products.hpp"
#include "graph/operators/quantized.hpp"
#include "graph/operators/table.hpp"
#include "graph/quantization.hpp"

namespace stridesim::graph {
namespace {

/// A Conv or a MatMul of quantised operands.
class IntegerProduct {
 public:
  enum class Kind { conv, matrices };

  IntegerProduct(Context& call, Kind kind, const Quantized& x, const Quantized& weights)
      : call_(call), is_conv_(kind == Kind::conv), x_(x), weights_(weights) {
    for (const Quantized& operand : {x, weights}) {
      const ElementType type = call.type(operand.stored);
      const ValueId zero_point = operand.parameters.zero_point;
      if (is_8_bit(type) && (zero_point == kNoValue || call.type(zero_point) == type)) continue;
      throw Error("",
                  fmt::format("an operand is {}, but must be int8 or uint8, as must its zero point",
                              name_of(type)));
    }
    const Shape shape = call.shape(weights.stored);
    filters_ = shape.size() < 2 ? 1 : is_conv_ ? shape.front() : shape.back();
  }

  /// In int32, with the zero points taken off the operands. The engine takes off those that are
  /// constants. For the others, Σ (x − a)(w − b) = Σ x w − a Σ w − b Σ (x − a).
  ValueId sums() const {
    const auto of_x = constant_quantizations(call_, {.zero_point = x_.parameters.zero_point});
    const auto of_weights =
        constant_quantizations(call_, {.zero_point = weights_.parameters.zero_point}, filters_);
    const std::vector<Quantization> none(1);
    IntegerConv integer = integer_conv(of_x.value_or(none)[0], of_weights.value_or(none), filters_);
    integer.scales.clear();
    const auto less_input_zero_point = [&](const Product& product) {
      const ValueId y = multiply(product, kNoValue);
      return of_x ? y : less(y, by_row(x_.parameters.zero_point), sums_of_weights(product));
    };
    const ValueId y =
        less_input_zero_point({x_.stored, weights_.stored, ElementType::int32, integer});
    if (of_weights) return y;
    const Product on_ones{x_.stored, unit_weights(), ElementType::int32, integer, /*counts=*/false};
    return less(y, by_filter(weights_.parameters.zero_point), less_input_zero_point(on_ones));
  }

  /// The scale of the sums, which broadcasts against them.
  ValueId scale() const {
    return mapped_in_fp32(call_, Function::multiply,
                          {by_row(x_.parameters.scale), by_filter(weights_.parameters.scale)});
  }

  /// Requantised. The output stage does that if every parameter is a constant.
  ValueId result(const Parameters& output, ValueId bias = kNoValue) const {
    const ElementType type = call_.type(output.zero_point);
    if (!is_8_bit(type)) throw Error("", "the output's zero point must be int8 or uint8");
    const auto of_x = constant_quantizations(call_, x_.parameters);
    const auto of_weights = constant_quantizations(call_, weights_.parameters, filters_);
    const auto of_output = constant_quantizations(call_, output);
    if (of_x && of_weights && of_output) {
      Conv conv{.integer = integer_conv(of_x->front(), *of_weights, filters_)};
      quantize_result(conv, require_positive(of_output->front()));
      return multiply({x_.stored, weights_.stored, type, conv.integer}, bias);
    }
    // The bias could take the sums past int32.
    const ValueId y =
        bias == kNoValue ? sums() : mapped_in_fp32(call_, Function::add, {sums(), by_filter(bias)});
    const ValueId factor = mapped_in_fp32(call_, Function::divide, {scale(), by_row(output.scale)});
    return rounded_to(call_, Function::multiply, y, factor, by_row(output.zero_point), type);
  }

 private:
  ValueId multiply(const Product& product, ValueId bias) const {
    return is_conv_ ? convolve(call_, product, bias) : multiply_matrices(call_, product);
  }

  ValueId ones(const Shape& shape, ValueId like) const {
    return filled(call_, shape, Tensor::from_reals(call_.type(like), {}, {1}));
  }

  ValueId unit_weights() const {
    Shape shape = call_.shape(weights_.stored);
    if (!is_conv_ && shape.size() > 1) shape = {shape.end()[-2], 1};
    return ones(shape, weights_.stored);
  }

  /// The product on an input of ones. It is the same all along an axis without padding.
  ValueId sums_of_weights(Product product) const {
    product.counts = false;
    Shape shape = call_.shape(x_.stored);
    if (!is_conv_) {
      product.input = ones(shape.size() == 1 ? shape : Shape{1, shape.back()}, x_.stored);
      return multiply_matrices(call_, product);
    }
    const Conv conv = read_conv(call_, product);
    shape[0] = 1;
    for (std::size_t axis = 0; axis < conv.windows.size(); ++axis) {
      if (!conv.windows[axis].pads()) shape[kLeadingAxes + axis] = conv.windows[axis].extent();
    }
    return call_.emit(conv, {ones(shape, x_.stored), product.weights, kNoValue, kNoValue},
                      product.type);
  }

  /// y − factor · terms
  ValueId less(ValueId y, ValueId factor, ValueId terms) const {
    const ValueId negated =
        mapped(call_, Function::multiply, {terms, number(call_, ElementType::int32, -1)});
    const ValueId result = mapped(call_, Function::affine, {negated, factor, y});
    if (call_.shape(result) == call_.shape(y)) return result;
    throw Error("", fmt::format("a zero point ({}) does not fit the product ({})",
                                describe(call_.shape(factor)), describe(call_.shape(y))));
  }

  ValueId by_row(ValueId parameter) const {
    const int64_t count = element_count(call_.shape(parameter));
    if (count == 1 || is_conv_) return call_.reshape(parameter, {});
    return call_.rank(parameter) == 1 ? call_.reshape(parameter, {count, 1}) : parameter;
  }

  ValueId by_filter(ValueId parameter) const {
    if (element_count(call_.shape(parameter)) == 1) return call_.reshape(parameter, {});
    return is_conv_ ? call_.reshape(parameter, along(1, call_.rank(x_.stored), filters_))
                    : parameter;
  }

  Context& call_;
  bool is_conv_;
  Quantized x_;
  Quantized weights_;
  int64_t filters_ = 1;
};

template <IntegerProduct::Kind Kind>
ValueId integer_sums(Context& call) {
  return IntegerProduct(call, Kind, {call.input(0), {.zero_point = call.optional_input(2)}},
                        {call.input(1), {.zero_point = call.optional_input(3)}})
      .sums();
}

template <IntegerProduct::Kind Kind>
ValueId requantized_product(Context& call) {
  const ValueId bias = Kind == IntegerProduct::Kind::conv ? call.optional_input(8) : kNoValue;
  if (bias != kNoValue && call.type(bias) != ElementType::int32) {
    throw Error("", fmt::format("the bias is {}, but must be int32", name_of(call.type(bias))));
  }
  const ValueId y = IntegerProduct(call, Kind, quantized_input(call, 0), quantized_input(call, 3))
                        .result({call.input(6), call.input(7)}, bias);
  if (bias != kNoValue) {
    const Shape weights = call.shape(call.input(3));
    warn_of_wrapping_bias(call, bias, element_count(weights) / weights[0]);
  }
  return y;
}

ValueId mat_mul_integer_to_float(Context& call) {
  return real_matrix_product(call, {call.input(0), {call.input(2), call.optional_input(4)}},
                             {call.input(1), {call.input(3), call.optional_input(5)}},
                             call.optional_input(6));
}

ValueId dynamic_quantize_mat_mul(Context& call) {
  return real_matrix_product(call, dynamically_quantized(call, call.input(0)),
                             quantized_input(call, 1), call.optional_input(4));
}

}  // namespace

ValueId real_matrix_product(Context& call, const Quantized& a, const Quantized& b, ValueId bias) {
  const IntegerProduct product(call, IntegerProduct::Kind::matrices, a, b);
  std::vector<ValueId> operands{product.sums(), product.scale()};
  if (bias != kNoValue) operands.push_back(bias);
  return mapped(call, bias == kNoValue ? Function::multiply : Function::affine, operands,
                call.type(b.parameters.scale));
}

std::vector<Operator> integer_product_operators() {
  using Kind = IntegerProduct::Kind;
  return {
      {"ConvInteger", "Conv on 8-bit operands, with int32 results", integer_sums<Kind::conv>},
      {"MatMulInteger", "MatMul on 8-bit operands, with int32 results",
       integer_sums<Kind::matrices>},
      {"QLinearConv", "Conv on 8-bit tensors, with weights scaled per tensor or per channel",
       requantized_product<Kind::conv>},
      {"QLinearMatMul", "MatMul on 8-bit tensors, with B scaled per tensor or per column",
       requantized_product<Kind::matrices>},
      {"com.microsoft.DynamicQuantizeMatMul",
       "MatMul of a float tensor, quantised on the way, and 8-bit weights",
       dynamic_quantize_mat_mul},
      {"com.microsoft.MatMulIntegerToFloat", "MatMul on 8-bit tensors, with float results",
       mat_mul_integer_to_float},
  };
}

}  // namespace stridesim::graph
