#include "graph/evaluator.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/quantization.hpp"
#include "graph/reference/kernels.hpp"

namespace stridesim::graph {
namespace {

/// The tensors of one run, each kept until its last reader has taken it.
class LiveTensors {
 public:
  explicit LiveTensors(const Graph& graph)
      : graph_(graph), tensors_(graph.values.size()), readers_(count_readers(graph)) {}

  void put(ValueId id, const Tensor& tensor) {
    if (readers_[id] > 0) tensors_[id] = tensor.converted(graph_.values[id].type);
  }

  Tensor take(ValueId id) {
    if (graph_.values[id].constant) return read_constant(graph_.values[id]);
    Tensor tensor = tensors_[id];
    if (--readers_[id] == 0) tensors_[id] = {};
    return tensor;
  }

 private:
  const Graph& graph_;
  std::vector<Tensor> tensors_;
  std::vector<int64_t> readers_;
};

Tensor evaluate_node(const Node& node, ElementType type, LiveTensors& live) {
  std::vector<Tensor> tensors(node.inputs.size());
  std::vector<const Tensor*> present(node.inputs.size());
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (node.inputs[i] == kNoValue) continue;
    tensors[i] = live.take(node.inputs[i]);
    present[i] = &tensors[i];
  }
  return evaluate(node.primitive, present, type);
}

Tensor compute(const Primitive& primitive, const reference::Operands& operands) {
  return std::visit([&](const auto& each) { return reference::compute(each, operands); },
                    primitive);
}

Tensor rounded_and_clamped(Tensor reals, const Elementwise& step) {
  if (const std::optional<Grid>& grid = step.grid) {
    reals = reference::dequantize(reference::quantize(reals, grid->quantization, grid->type),
                                  grid->quantization);
  }
  if (step.clamp == Clamp{}) return reals;
  return compute(Elementwise{Function::clamp, step.clamp.low, step.clamp.high},
                 {{&reals}, reals.shape()});
}

Tensor compute_on_reals(const Primitive& primitive, const QuantizedOperands& quantized,
                        reference::Operands operands) {
  if (quantized.fixed_point)
    return reference::compute_in_fixed_point(primitive, quantized, operands);
  std::vector<Tensor> reals(operands.inputs.size());
  for (std::size_t i = 0; i < reals.size(); ++i) {
    if (const std::optional<Quantization>& quantization = quantized.inputs[i]) {
      reals[i] = reference::dequantize(*operands.inputs[i], *quantization);
      operands.inputs[i] = &reals[i];
    }
  }
  if (!quantized.output) return compute(primitive, operands);
  const ElementType type = std::exchange(operands.type, ElementType::fp32);
  Tensor result = compute(primitive, operands);
  if (const auto* step = std::get_if<Elementwise>(&primitive))
    result = rounded_and_clamped(std::move(result), *step);
  return reference::quantize(result, *quantized.output, type, quantized.quotient_type);
}

void check_input(const Graph& graph, const Terminal& input, const Tensor& given) {
  const Shape& shape = graph.values[input.value].shape;
  if (given.shape() == shape) return;
  throw Error(graph.origin,
              fmt::format("input '{}' has shape {}, but was given {}", printable(input.name),
                          describe(shape), describe(given.shape())));
}

}  // namespace

Tensor evaluate(const Primitive& primitive, const std::vector<const Tensor*>& inputs,
                ElementType type) {
  std::vector<const Shape*> shapes;
  shapes.reserve(inputs.size());
  for (const Tensor* input : inputs) shapes.push_back(input == nullptr ? nullptr : &input->shape());

  const reference::Operands operands{inputs, infer_shape(primitive, shapes), type};
  if (element_count(operands.shape) == 0) return {type, operands.shape};
  const QuantizedOperands* quantized = quantized_operands(primitive);
  return quantized == nullptr ? compute(primitive, operands)
                              : compute_on_reals(primitive, *quantized, operands);
}

std::vector<Tensor> evaluate(const Graph& graph, const std::vector<Tensor>& inputs,
                             const std::function<void(ValueId, Tensor&)>& observe) {
  const std::vector<Terminal> fed = graph.fed_inputs();
  ensure(inputs.size() == fed.size(), "the evaluator needs a tensor for each input");
  require_values(graph);
  LiveTensors live(graph);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    check_input(graph, fed[i], inputs[i]);
    live.put(fed[i].value, inputs[i]);
  }
  for (const Terminal& input : graph.inputs) {
    if (input.preset) live.put(input.value, input.preset->get());
  }
  for (const Node& node : graph.nodes) {
    within(graph.describe_source(node.source), [&] {
      Tensor result = evaluate_node(node, graph.values[node.output].type, live);
      if (observe) observe(node.output, result);
      live.put(node.output, result);
    });
  }
  std::vector<Tensor> outputs;
  outputs.reserve(graph.outputs.size());
  for (const Terminal& output : graph.outputs) {
    outputs.push_back(live.take(output.value).converted(output.model_type));
  }
  return outputs;
}

}  // namespace stridesim::graph
