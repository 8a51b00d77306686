// onnxruntime's quantised operators, which its QOperator form uses. Each is written as the float
// operator between conversions, and the passes then fold those as they do in a QDQ model.

#include "base/error.hpp"
#include "graph/operators/building.hpp"
#include "graph/operators/quantized.hpp"
#include "graph/operators/table.hpp"
#include "graph/operators/windows.hpp"

namespace stridesim::graph {
namespace {

ValueId real_input(Context& call, std::size_t position) {
  return dequantized(call, quantized_input(call, position));
}

/// Quantises by the inputs at `position` and the next, to the type of the input at `like`.
ValueId stored_result(Context& call, ValueId y, std::size_t position, std::size_t like = 0) {
  const Parameters parameters{call.input(position), call.optional_input(position + 1)};
  const ValueId typed = call.has_input(position + 1) ? parameters.zero_point : call.input(like);
  return quantized(call, y, parameters, call.type(typed));
}

ValueId around(Context& call, std::string_view op, std::size_t inputs,
               int64_t opset = kLatestOpset) {
  std::vector<ValueId> reals(inputs);
  for (std::size_t i = 0; i < inputs; ++i) reals[i] = real_input(call, 3 * i);
  return stored_result(call, call.emit_operator(op, reals, opset), 3 * inputs);
}

ValueId around_pool(Context& call, std::string_view op) {
  call.require("channels_last", 0);
  return around(call, op, 1);
}

/// Whether ceil_mode has added a window that reaches past the padding.
bool has_overhang(Context& call, ValueId y) {
  const AutoPad mode = read_auto_pad(call);
  if (mode == AutoPad::same_upper || mode == AutoPad::same_lower) return false;
  const Shape lengths = spatial_sizes(call.shape(call.input(0)), "input");
  const std::vector<Window> windows = read_stated_windows(call, lengths.size(), {});
  for (std::size_t i = 0; i < windows.size(); ++i) {
    if (windows[i].span(call.shape(y)[kLeadingAxes + i]) > windows[i].padded(lengths[i]))
      return true;
  }
  return false;
}

ValueId q_linear_average_pool(Context& call) {
  const ValueId y = around_pool(call, "AveragePool");
  if (call.flag("count_include_pad") && has_overhang(call, y)) {
    call.warn(
        "the taps that ceil_mode puts past the padding are not counted, as in AveragePool; "
        "onnxruntime counts them here, and gives other values");
  }
  return y;
}

// Its axis is the last by default, even where `opset` names a Softmax whose default is 1.
ValueId q_linear_softmax(Context& call) {
  const bool has_axis = call.attribute<int64_t>("axis").has_value();
  const int64_t opset = call.integer("opset", kLatestOpset);
  return around(call, "Softmax", 1, has_axis ? opset : kLatestOpset);
}

ValueId q_linear_concat(Context& call) {
  std::vector<ValueId> reals;
  for (std::size_t at = 2; reals.empty() || call.has_input(at); at += 3) {
    reals.push_back(real_input(call, at));
  }
  return stored_result(call, call.emit_operator("Concat", reals, kLatestOpset), 0, 2);
}

ValueId q_linear_where(Context& call) {
  const ValueId y =
      call.emit_operator("Where", {call.input(0), real_input(call, 1), real_input(call, 4)});
  return stored_result(call, y, 7, 1);
}

// C is in steps of the product of the two scales and alpha.
ValueId q_gemm(Context& call) {
  Quantized b = quantized_input(call, 3);
  b.parameters.axis = call.flag("transB") ? 0 : 1;
  std::vector<ValueId> operands{real_input(call, 0), dequantized(call, b)};
  if (call.has_input(6)) {
    ValueId scale = mapped_in_fp32(call, Function::multiply, {call.input(1), b.parameters.scale});
    scale =
        mapped_in_fp32(call, Function::multiply, {scale, call.coefficient(call.real("alpha", 1))});
    const ValueId c = require_integers(call, call.input(6), "C");
    const bool is_list = call.rank(c) == 1 && call.shape(c)[0] > 1;
    operands.push_back(is_list ? dequantized(call, {c, {.scale = scale, .axis = 0}})
                               : mapped(call, Function::multiply, {c, scale}, ElementType::fp32));
  }
  const ValueId y = call.emit_operator("Gemm", operands, kLatestOpset);
  warn_of_wrapping_bias(call, call.optional_input(6), call.shape(b.stored)[1 - b.parameters.axis]);
  return call.has_input(7) ? stored_result(call, y, 7) : y;
}

}  // namespace

std::vector<Operator> operator_form_operators() {
  return {
      {"com.microsoft.QGemm", "Gemm on 8-bit tensors, with 8-bit or float results", q_gemm},
      {"com.microsoft.QLinearAdd", "Add on 8-bit tensors",
       [](Context& call) { return around(call, "Add", 2); }},
      {"com.microsoft.QLinearAveragePool", "AveragePool on 8-bit tensors, channels first",
       q_linear_average_pool},
      {"com.microsoft.QLinearConcat", "Concat on 8-bit tensors", q_linear_concat},
      {"com.microsoft.QLinearGlobalAveragePool",
       "GlobalAveragePool on 8-bit tensors, channels first",
       [](Context& call) { return around_pool(call, "GlobalAveragePool"); }},
      {"com.microsoft.QLinearLeakyRelu", "LeakyRelu on 8-bit tensors",
       [](Context& call) { return around(call, "LeakyRelu", 1); }},
      {"com.microsoft.QLinearMul", "Mul on 8-bit tensors",
       [](Context& call) { return around(call, "Mul", 2); }},
      {"com.microsoft.QLinearReduceMean", "ReduceMean on 8-bit tensors",
       [](Context& call) { return around(call, "ReduceMean", 1); }},
      {"com.microsoft.QLinearSigmoid", "Sigmoid on 8-bit tensors",
       [](Context& call) { return around(call, "Sigmoid", 1); }},
      {"com.microsoft.QLinearSoftmax", "Softmax on 8-bit tensors", q_linear_softmax},
      {"com.microsoft.QLinearWhere", "Where on 8-bit tensors", q_linear_where},
  };
}

}  // namespace stridesim::graph
