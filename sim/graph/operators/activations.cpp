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
  const float low = call.moved_real("min", 1, 11, kOpen.low);
  return map_input(call, Function::clamp, low, call.moved_real("max", 2, 11, kOpen.high));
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
      {"Ceil", "Rounds up", unary<Function::ceil>},
      {"Clip", "min(max(x, low), high), with constant bounds", clip},
      {"Erf", "The error function", unary<Function::erf>},
      {"Exp", "e to the power x", unary<Function::exp>},
      {"Floor", "Rounds down", unary<Function::floor>},
      {"Gelu", "Exact, or approximated by tanh", gelu},
      {"HardSigmoid", "alpha · x + beta, clamped to 0 and 1", hard_sigmoid},
      {"HardSwish", "x · HardSigmoid(x), with alpha 1/6", unary<Function::hard_swish>},
      {"LeakyRelu", "x, or alpha · x below 0", leaky_relu},
      {"Log", "The natural logarithm", unary<Function::log>},
      {"PRelu", "x, or slope · x below 0, with a broadcast slope", prelu},
      {"Relu", "max(x, 0)", relu},
      {"Sigmoid", "1 / (1 + exp(−x))", unary<Function::sigmoid>},
      {"Sqrt", "The square root", unary<Function::sqrt>},
      {"Tanh", "The hyperbolic tangent", unary<Function::tanh>},
  };
}

}  // namespace stridesim::graph
