// The products into which onnxruntime's optimiser folds their neighbours. They are taken apart
// again, and the passes fold what the hardware can.

#include <algorithm>

#include "base/error.hpp"
#include "graph/operators/building.hpp"
#include "graph/operators/gate_activation.hpp"
#include "graph/operators/products.hpp"
#include "graph/operators/table.hpp"

namespace stridesim::graph {
namespace {

ValueId fused_activation(Context& call, ValueId x, const std::vector<double>& parameters) {
  const std::string name = call.text("activation", "");
  if (name.empty()) return x;
  if (name == "ThresholdedRelu") {  // Unlike the gate of that name, it gives 0 at the threshold.
    const ValueId alpha = call.coefficient(parameters.empty() ? 1 : parameters[0]);
    return mapped(
        call, Function::select,
        {mapped(call, Function::less, {alpha, x}, ElementType::boolean), x, call.coefficient(0)},
        call.type(x));
  }
  if (name != "Clip") return GateActivation(name, parameters)(call, x);
  check_length("activation_params", parameters.size(), 2);
  return call.emit(Elementwise{Function::clamp, static_cast<float>(parameters[0]),
                               static_cast<float>(parameters[1])},
                   {x});
}

ValueId fused_conv(Context& call) {
  ValueId y = convolve(call, {call.input(0), call.input(1)}, call.optional_input(2));
  if (call.has_input(3)) y = mapped(call, Function::add, {y, call.input(3)});
  return fused_activation(
      call, y,
      call.attribute<std::vector<double>>("activation_params").value_or(std::vector<double>{}));
}

ValueId fused_gemm(Context& call) {
  const ValueId y = call.emit_operator(
      "Gemm", {call.input(0), call.input(1), call.optional_input(2)}, kLatestOpset);
  const std::optional<double> alpha = call.attribute<double>("activation_alpha");
  if (call.text("activation", "") == "Selu") {
    const float gamma = call.real("activation_gamma", 1.05070102F);
    return call.emit(
        Elementwise{Function::elu, gamma * call.real("activation_alpha", 1.67326319F), gamma}, {y});
  }
  std::vector<double> parameters;
  if (alpha) {
    parameters.push_back(*alpha);
    if (const auto beta = call.attribute<double>("activation_beta")) parameters.push_back(*beta);
  }
  return fused_activation(call, y, parameters);
}

/// `transBatch` moves the first axis behind the batch. `trans` then swaps the last two.
ValueId fused_operand(Context& call, std::size_t position, const std::string& letter) {
  const ValueId x = call.input(position);
  const bool moves_first = call.flag("transBatch" + letter);
  const bool swaps = call.flag("trans" + letter);
  if (call.rank(x) < 2) return x;
  std::vector<int64_t> order = first_positions(call.rank(x));
  if (moves_first) std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
  if (swaps) std::swap(order.back(), order.end()[-2]);
  return transposed(call, x, order);
}

ValueId fused_mat_mul(Context& call) {
  const ValueId y =
      multiply_matrices(call, {fused_operand(call, 0, "A"), fused_operand(call, 1, "B")});
  const float alpha = call.real("alpha", 1);
  return alpha == 1 ? y : mapped(call, Function::multiply, {y, call.coefficient(alpha)});
}

}  // namespace

std::vector<Operator> fused_operators() {
  return {
      {"com.microsoft.FusedConv", "Conv, plus a residual, through an activation", fused_conv},
      {"com.microsoft.FusedGemm", "Gemm through an activation", fused_gemm},
      {"com.microsoft.FusedMatMul", "alpha · MatMul, with transposes of either side",
       fused_mat_mul},
  };
}

}  // namespace stridesim::graph
