// Functions of one tensor.

#include <fmt/core.h>

#include "base/error.hpp"
#include "graph/operators/building.hpp"
#include "graph/operators/table.hpp"

namespace stridesim::graph {
namespace {

constexpr Clamp kOpen;

ValueId map_input(Context& call, Function function, float alpha = 0, float beta = 0) {
  return call.emit(Elementwise{function, alpha, beta}, {call.input(0)});
}

template <Function Applied>
ValueId unary(Context& call) {
  return map_input(call, Applied);
}

ValueId relu(Context& call) { return map_input(call, Function::clamp, 0, kOpen.high); }

ValueId clip(Context& call) {
  const std::optional<float> low = call.moved_real("min", 1, 11, kOpen.low);
  const std::optional<float> high = call.moved_real("max", 2, 11, kOpen.high);
  if (low && high) return map_input(call, Function::clamp, *low, *high);
  ValueId x = call.input(0);
  if (call.has_input(1)) x = mapped(call, Function::maximum, {x, call.reshape(call.input(1), {})});
  if (call.has_input(2)) x = mapped(call, Function::minimum, {x, call.reshape(call.input(2), {})});
  return x;
}

ValueId elu(Context& call) { return map_input(call, Function::elu, call.real("alpha", 1), 1); }

ValueId selu(Context& call) {
  const bool is_old = call.opset() < 6;
  const float gamma = call.real("gamma", is_old ? 1.0507F : 1.05070102F);
  return map_input(call, Function::elu, gamma * call.real("alpha", is_old ? 1.6732F : 1.67326319F),
                   gamma);
}

ValueId celu(Context& call) {
  const ValueId x = call.input(0);
  const float alpha = call.real("alpha", 1);
  if (!(alpha > 0)) throw Error("", "'alpha' must be positive");
  const ValueId scaled = mapped_in_fp32(call, Function::divide, {x, call.coefficient(alpha)});
  return call.emit(Elementwise{Function::elu, alpha, alpha}, {scaled}, call.type(x));
}

ValueId softsign(Context& call) {
  const ValueId x = call.input(0);
  const ValueId size = mapped_in_fp32(call, Function::abs, {x});
  return mapped(call, Function::divide,
                {x, mapped_in_fp32(call, Function::add, {size, call.coefficient(1)})});
}

ValueId mish(Context& call) {
  const ValueId x = call.input(0);
  const ValueId soft = mapped_in_fp32(call, Function::softplus, {x});
  return mapped(call, Function::multiply, {x, mapped_in_fp32(call, Function::tanh, {soft})});
}

ValueId swish_by(Context& call, float alpha) {
  const ValueId x = call.input(0);
  const ValueId scaled =
      alpha == 1 ? x : mapped_in_fp32(call, Function::multiply, {x, call.coefficient(alpha)});
  return mapped(call, Function::multiply, {x, mapped_in_fp32(call, Function::sigmoid, {scaled})});
}

ValueId swish(Context& call) { return swish_by(call, call.real("alpha", 1)); }
ValueId quick_gelu(Context& call) { return swish_by(call, call.real("alpha", 1.702F)); }

template <Function Applied>
ValueId after_bias(Context& call) {
  const ValueId x = call.input(0);
  return mapped(call, Applied,
                {call.has_input(1) ? mapped(call, Function::add, {x, call.input(1)}) : x});
}

ValueId thresholded_relu(Context& call) {
  const ValueId x = call.input(0);
  const ValueId passes = mapped(call, Function::less, {call.coefficient(call.real("alpha", 1)), x},
                                ElementType::boolean);
  return mapped(call, Function::select, {passes, x, number(call, call.type(x), 0)}, call.type(x));
}

ValueId shrink(Context& call) {
  const ValueId x = call.input(0);
  const ValueId outside =
      mapped(call, Function::less,
             {call.coefficient(call.real("lambd", 0.5F)), mapped_in_fp32(call, Function::abs, {x})},
             ElementType::boolean);
  const ValueId shrunk =
      mapped(call, Function::affine,
             {mapped(call, Function::sign, {x}), call.coefficient(-call.real("bias", 0)), x});
  return mapped(call, Function::select, {outside, shrunk, number(call, call.type(x), 0)},
                call.type(x));
}

ValueId leaky_relu(Context& call) {
  return map_input(call, Function::leaky_relu, call.real("alpha", 0.01F));
}

ValueId hard_sigmoid(Context& call) {
  return map_input(call, Function::hard_sigmoid, call.real("alpha", 0.2F), call.real("beta", 0.5F));
}

ValueId gelu(Context& call) {
  const std::string form = call.text("approximate", "none");
  if (form == "none") return map_input(call, Function::gelu);
  if (form == "tanh") return map_input(call, Function::gelu_tanh);
  throw Error("", fmt::format("'approximate' must be none or tanh, not '{}'", form));
}

ValueId prelu(Context& call) {
  const ValueId x = call.input(0);
  ValueId slope = call.input(1);
  // Before opset 7 a vector of slopes lay along the channels.
  if (call.opset() < 7 && call.rank(slope) == 1 && call.rank(x) > 2) {
    slope = call.reshape(slope, along(1, call.rank(x), call.shape(slope)[0]));
  }
  return call.emit(Elementwise{Function::prelu}, {x, slope});
}

}  // namespace

std::vector<Operator> activation_operators() {
  return {
      {"Abs", "The magnitude", unary<Function::abs>},
      {"Acos", "The inverse cosine", unary<Function::acos>},
      {"Acosh", "The inverse hyperbolic cosine", unary<Function::acosh>},
      {"Asin", "The inverse sine", unary<Function::asin>},
      {"Asinh", "The inverse hyperbolic sine", unary<Function::asinh>},
      {"Atan", "The inverse tangent", unary<Function::atan>},
      {"Atanh", "The inverse hyperbolic tangent", unary<Function::atanh>},
      {"Ceil", "Rounds up", unary<Function::ceil>},
      {"Celu", "x, or alpha · (exp(x / alpha) − 1) below 0", celu},
      {"Clip", "min(max(x, low), high)", clip},
      {"Cos", "The cosine", unary<Function::cos>},
      {"Cosh", "The hyperbolic cosine", unary<Function::cosh>},
      {"Elu", "x, or alpha · (exp(x) − 1) below 0", elu},
      {"Erf", "The error function", unary<Function::erf>},
      {"Exp", "e to the power x", unary<Function::exp>},
      {"Floor", "Rounds down", unary<Function::floor>},
      {"Gelu", "Exact, or approximated by tanh", gelu},
      {"HardSigmoid", "alpha · x + beta, clamped to 0 and 1", hard_sigmoid},
      {"HardSwish", "x · HardSigmoid(x), with alpha 1/6", unary<Function::hard_swish>},
      {"LeakyRelu", "x, or alpha · x below 0", leaky_relu},
      {"Log", "The natural logarithm", unary<Function::log>},
      {"Mish", "x · tanh(Softplus(x))", mish},
      {"PRelu", "x, or slope · x below 0, with a broadcast slope", prelu},
      {"Relu", "max(x, 0)", relu},
      {"Round", "To the nearest whole number, and a half to the even one", unary<Function::round>},
      {"Selu", "gamma · Elu(x)", selu},
      {"Shrink", "Moves x toward 0 by bias, or gives 0 near it", shrink},
      {"Sigmoid", "1 / (1 + exp(−x))", unary<Function::sigmoid>},
      {"Sign", "−1, 0 or 1", unary<Function::sign>},
      {"Sin", "The sine", unary<Function::sin>},
      {"Sinh", "The hyperbolic sine", unary<Function::sinh>},
      {"Softplus", "log(1 + exp(x))", unary<Function::softplus>},
      {"Softsign", "x / (1 + abs(x))", softsign},
      {"Sqrt", "The square root", unary<Function::sqrt>},
      {"Swish", "x · Sigmoid(alpha · x)", swish},
      {"Tan", "The tangent", unary<Function::tan>},
      {"Tanh", "The hyperbolic tangent", unary<Function::tanh>},
      {"ThresholdedRelu", "x above alpha, and otherwise 0", thresholded_relu},
      {"com.microsoft.BiasGelu", "Gelu(x + bias)", after_bias<Function::gelu>},
      {"com.microsoft.FastGelu", "Gelu(x + bias), approximated by tanh",
       after_bias<Function::gelu_tanh>},
      {"com.microsoft.Gelu", "The exact Gelu", unary<Function::gelu>},
      {"com.microsoft.QuickGelu", "x · Sigmoid(alpha · x)", quick_gelu},
  };
}

}  // namespace stridesim::graph
