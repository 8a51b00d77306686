// The built-in operators that work element by element, or along the last axis. Scales are combined
// in fp32 or in fp64, just as each of TensorFlow Lite's kernels does.

#include <cmath>

#include "formats/tflite/builtins.hpp"

namespace stridesim::formats::tflite {
namespace {

float scale_of(const Call& call, std::size_t position) {
  return quantization_of(call.input(position)).scale;
}
float result_scale(const Call& call) { return quantization_of(call.output()).scale; }

/// An ONNX operator on the numbers that the inputs stand for.
Build on_reals(std::string_view op, std::size_t arity = 1, const Attributes& attributes = {}) {
  return [=](const Call& call) {
    std::vector<ValueId> operands;
    while (operands.size() < arity) operands.push_back(call.real(operands.size()));
    return call.result(call.onnx(op, operands, attributes));
  };
}

ValueId step_on(const Call& call, Function function, std::vector<ValueId> operands) {
  return graph::mapped(call.context(), function, std::move(operands));
}

ValueId activated(const Call& call, Function function) {
  return call.clamped(call.result(step_on(call, function, {call.real(0), call.real(1)})),
                      call.activation(0));
}

// Both inputs are taken to one finer scale first.
template <Function Applied>
ValueId add_or_subtract(const Call& call) {
  if (!call.is_quantized()) return activated(call, Applied);
  const int left_shift = call.output().type == ElementType::int16 ? 15 : 20;
  const double common = 2 * double{std::max(scale_of(call, 0), scale_of(call, 1))};
  return call.in_fixed_point(
      Applied, 2,
      {.first = Multiplier::nearest(scale_of(call, 0) / common),
       .second = Multiplier::nearest(scale_of(call, 1) / common),
       .result = Multiplier::nearest(std::ldexp(common, -left_shift) / result_scale(call)),
       .left_shift = left_shift,
       .clamp = call.activation(0)});
}

ValueId mul(const Call& call) {
  if (!call.is_quantized()) return activated(call, Function::multiply);
  const float factor = scale_of(call, 0) * scale_of(call, 1) / result_scale(call);
  return call.in_fixed_point(Function::multiply, 2,
                             {.result = Multiplier::nearest(factor), .clamp = call.activation(0)});
}

Multiplier rescaling(const Call& call, float slope = 1) {
  return Multiplier::nearest(scale_of(call, 0) * slope / result_scale(call));
}

Build relu(Clamp bounds) {
  return [=](const Call& call) {
    if (!call.is_quantized()) return call.clamped(call.stored(0), bounds);
    return call.in_fixed_point(Function::clamp, 1,
                               {.result = rescaling(call), .clamp = call.stored_bounds(bounds)});
  };
}

ValueId leaky_relu(const Call& call) {
  const auto alpha = call.options().number<float>(0);
  if (!call.is_quantized()) return call.onnx("LeakyRelu", {call.stored(0)}, {{"alpha", alpha}});
  return call.in_fixed_point(Function::leaky_relu, 1,
                             {.first = rescaling(call, alpha), .result = rescaling(call)});
}

ValueId magnitude(const Call& call) {
  if (!call.is_quantized()) return step_on(call, Function::abs, {call.stored(0)});
  const Multiplier rising = rescaling(call);
  return call.in_fixed_point(Function::leaky_relu, 1,
                             {.first = {-rising.value, rising.shift}, .result = rising});
}

ValueId prelu(const Call& call) {
  if (!call.is_quantized()) return step_on(call, Function::prelu, {call.real(0), call.real(1)});
  return call.in_fixed_point(
      Function::prelu, 2, {.first = rescaling(call, scale_of(call, 1)), .result = rescaling(call)});
}

ValueId hard_swish(const Call& call) {
  if (!call.is_quantized() || !is_8_bit(call.output().type)) return on_reals("HardSwish")(call);
  const float fine = scale_of(call, 0) / 128;
  return call.in_fixed_point(Function::hard_swish, 1,
                             {.first = Multiplier::nearest(fine / (3.0F / 32768)),
                              .result = Multiplier::nearest(fine / result_scale(call))});
}

ValueId quantize(const Call& call) {
  if (!call.input(0).is_quantized()) return call.result(call.stored(0));
  return call.in_fixed_point(
      Function::copy, 1,
      {.result = Multiplier::nearest(double{scale_of(call, 0)} / result_scale(call))});
}

/// Integers between the steps of an operator, and what they stand for.
struct Term {
  ValueId value = kNoValue;
  Quantization quantization;
};

Term term_of(const Call& call, std::size_t position) {
  return {call.stored(position), quantization_of(call.input(position))};
}

Term fixed_step(const Call& call, Function function, const std::vector<Term>& terms,
                const FixedPoint& fixed, ElementType type = ElementType::int32,
                Quantization stored = {}) {
  graph::Elementwise step{.function = function,
                          .quantized = {.output = stored, .fixed_point = fixed}};
  std::vector<ValueId> operands;
  for (const Term& term : terms) {
    step.quantized.inputs.at(operands.size()) = term.quantization;
    operands.push_back(term.value);
  }
  return {call.context().emit(step, operands, type), stored};
}

ValueId last_step(const Call& call, Function function, const std::vector<Term>& terms,
                  const FixedPoint& fixed) {
  return fixed_step(call, function, terms, fixed, call.output().type,
                    quantization_of(call.output()))
      .value;
}

Term over_last_axis(const Call& call, Reduction reduction, Term x) {
  const Shape shape = call.context().shape(x.value);
  const int64_t axis = graph::resolve_axis(-1, std::ssize(shape));
  return {call.context().emit(graph::reduction_over(shape, {axis}, reduction), {x.value}),
          x.quantization};
}

Term scalar(const Call& call, int value) {
  return {graph::number(call.context(), ElementType::int8, value)};
}

Multiplier power_of_two(int exponent) { return {.shift = exponent + 1}; }

/// The multipliers that stand for 2^exponent / √x.
Term inverse_root(const Call& call, Term x, int exponent) {
  return fixed_step(call, Function::sqrt, {x}, {.result = power_of_two(exponent)},
                    ElementType::int64);
}

bool takes_8_bits(const Call& call) {
  return call.is_quantized() && call.input(0).is_quantized() && is_8_bit(call.input(0).type);
}

// The exponentials have 31 binary places, and their sum has 19.
ValueId integer_softmax(const Call& call, float beta) {
  Term x = term_of(call, 0);
  // From this on, all but the largest inputs give 0.
  constexpr double kSteepest = 15.5;
  Multiplier scale = Multiplier::nearest(std::min(double{beta} * x.quantization.scale, kSteepest));
  scale.shift += 26;
  x.quantization.scale *= beta;
  const Term below =
      fixed_step(call, Function::subtract, {x, over_last_axis(call, Reduction::max, x)}, {});
  const Term powers = fixed_step(call, Function::exp, {below}, {.first = scale});
  const bool may_overflow = call.shape(0).back() >= 1 << 12;
  // Taking 1 away first makes a multiplier's two roundings equal to one.
  const Term addends = fixed_step(call, Function::copy, {{powers.value, {.zero_point = 1}}},
                                  {.result = power_of_two(-12)},
                                  may_overflow ? ElementType::int64 : ElementType::int32);
  const auto bits = static_cast<int>(8 * bytes_of(call.output().type));
  return last_step(call, Function::divide, {powers, over_last_axis(call, Reduction::sum, addends)},
                   {.result = power_of_two(bits - 12)});
}

ValueId softmax(const Call& call) {
  const auto beta = call.options().number<float>(0);
  if (takes_8_bits(call) && beta > 0 &&
      result_scale(call) == (is_8_bit(call.output().type) ? 0x1p-8F : 0x1p-16F))
    return integer_softmax(call, beta);
  ValueId x = call.real(0);
  if (beta != 1) x = step_on(call, Function::multiply, {x, call.context().coefficient(beta)});
  return call.result(call.onnx("Softmax", {x}));
}

ValueId l2_normalization(const Call& call) {
  if (!takes_8_bits(call) || result_scale(call) != 0x1p-7F)
    return call.clamped(on_reals("LpNormalization")(call), call.activation(0));
  const Term x = term_of(call, 0);
  const Term energy =
      over_last_axis(call, Reduction::sum, fixed_step(call, Function::multiply, {x, x}, {}));
  // The factor of 128 goes into an input of uint8, and into the multiplier for int8.
  const int left_shift = is_unsigned(call.input(0).type) ? 7 : 0;
  return last_step(call, Function::affine,
                   {x, scalar(call, 0), inverse_root(call, energy, 7 - left_shift)},
                   {.left_shift = left_shift, .clamp = call.activation(0)});
}

ValueId local_response_normalization(const Call& call) {
  const Table& options = call.options();
  const int64_t size = 2 * call.integer_option(0) + 1;
  return call.result(
      call.channels_last(call.onnx("LRN", {call.channels_first(call.real(0))},
                                   {{"size", size},
                                    {"bias", options.number<float>(1)},
                                    {"alpha", options.number<float>(2) * static_cast<double>(size)},
                                    {"beta", options.number<float>(3)}})));
}

ValueId gelu(const Call& call) {
  return call.result(
      step_on(call, call.options().flag(0) ? Function::gelu_tanh : Function::gelu, {call.real(0)}));
}

ValueId squared(const Call& call, ValueId x) {
  return call.result(step_on(call, Function::multiply, {x, x}));
}

ValueId squared_difference(const Call& call) {
  if (!takes_8_bits(call))
    return squared(call, step_on(call, Function::subtract, {call.real(0), call.real(1)}));
  const double common = 2 * double{std::max(scale_of(call, 0), scale_of(call, 1))};
  const Term difference = fixed_step(call, Function::subtract, {term_of(call, 0), term_of(call, 1)},
                                     {.first = Multiplier::nearest(scale_of(call, 0) / common),
                                      .second = Multiplier::nearest(scale_of(call, 1) / common),
                                      .left_shift = 7});
  return last_step(call, Function::multiply, {difference, difference},
                   {.result = Multiplier::nearest(0x1p-14 * common * common / result_scale(call))});
}

ValueId rsqrt(const Call& call) {
  if (!takes_8_bits(call))
    return call.result(call.onnx("Reciprocal", {step_on(call, Function::sqrt, {call.real(0)})}));
  constexpr int kPlaces = 20;
  const Term roots = fixed_step(
      call, Function::affine,
      {scalar(call, 1), scalar(call, 0), inverse_root(call, term_of(call, 0), kPlaces)}, {});
  const double divisor = std::sqrt(scale_of(call, 0)) * result_scale(call);
  return last_step(call, Function::copy, {roots},
                   {.result = Multiplier::nearest(std::ldexp(1 / divisor, -kPlaces))});
}

// What the remainder leaves of an integer divides exactly.
ValueId floor_div(const Call& call) {
  const ValueId x = call.real(0);
  const ValueId y = call.real(1);
  if (is_float(call.context().type(x)))
    return call.result(step_on(call, Function::floor,
                               {graph::mapped_in_fp32(call.context(), Function::divide, {x, y})}));
  const ValueId whole =
      step_on(call, Function::subtract, {x, step_on(call, Function::modulo, {x, y})});
  return step_on(call, Function::divide, {whole, y});
}

Build binary(Function function) {
  return [=](const Call& call) {
    return call.result(graph::mapped(call.context(), function, {call.real(0), call.real(1)},
                                     call.is_quantized() ? ElementType::fp32 : call.output().type));
  };
}

}  // namespace

Builtins arithmetic_builtins() {
  return {
      {"ABS", magnitude},
      {"ADD", add_or_subtract<Function::add>},
      {"ADD_N",
       [](const Call& call) { return on_reals("Sum", call.context().all_inputs().size())(call); }},
      {"CAST",
       [](const Call& call) {
         if (call.output().type != ElementType::boolean)
           return graph::converted(call.context(), call.stored(0), call.output().type);
         return call.onnx("Cast", {call.stored(0)}, {{"to", int64_t{9}}});
       }},
      {"CEIL", on_reals("Ceil")},
      {"COS", on_reals("Cos")},
      {"DEQUANTIZE", [](const Call& call) { return call.result(call.real(0)); }},
      {"DIV", [](const Call& call) { return activated(call, Function::divide); }},
      {"ELU", on_reals("Elu")},
      {"EQUAL", binary(Function::equal)},
      {"EXP", on_reals("Exp")},
      {"FLOOR", on_reals("Floor")},
      {"FLOOR_DIV", floor_div},
      {"FLOOR_MOD", binary(Function::modulo)},
      {"GELU", gelu},
      {"GREATER", on_reals("Greater", 2)},
      {"GREATER_EQUAL", on_reals("GreaterOrEqual", 2)},
      {"HARD_SWISH", hard_swish},
      {"L2_NORMALIZATION", l2_normalization},
      {"LEAKY_RELU", leaky_relu},
      {"LESS", binary(Function::less)},
      {"LESS_EQUAL", binary(Function::less_equal)},
      {"LOCAL_RESPONSE_NORMALIZATION", local_response_normalization},
      {"LOG", on_reals("Log")},
      {"LOGICAL_AND", same_as("And")},
      {"LOGICAL_NOT", same_as("Not")},
      {"LOGICAL_OR", same_as("Or")},
      {"LOGISTIC", on_reals("Sigmoid")},
      {"LOG_SOFTMAX", on_reals("LogSoftmax")},
      {"MAXIMUM", same_as("Max")},
      {"MINIMUM", same_as("Min")},
      {"MUL", mul},
      {"NEG", on_reals("Neg")},
      {"NOT_EQUAL", binary(Function::not_equal)},
      {"POW", binary(Function::power)},
      {"PRELU", prelu},
      {"QUANTIZE", quantize},
      {"RELU", relu({.low = 0})},
      {"RELU6", relu({0, 6})},
      {"RELU_0_TO_1", relu({0, 1})},
      {"RELU_N1_TO_1", relu({-1, 1})},
      {"ROUND", on_reals("Round")},
      {"RSQRT", rsqrt},
      {"SELECT_V2", same_as("Where")},
      {"SIGN", on_reals("Sign")},
      {"SIN", on_reals("Sin")},
      {"SOFTMAX", softmax},
      {"SQRT", on_reals("Sqrt")},
      {"SQUARE", [](const Call& call) { return squared(call, call.real(0)); }},
      {"SQUARED_DIFFERENCE", squared_difference},
      {"SUB", add_or_subtract<Function::subtract>},
      {"TANH", on_reals("Tanh")},
  };
}

}  // namespace stridesim::formats::tflite
