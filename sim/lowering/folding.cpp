#include "lowering/folding.hpp"

#include <map>
#include <utility>

namespace stridesim::lowering {
namespace {

using graph::Conv;
using graph::Elementwise;
using graph::Graph;
using graph::kNoValue;
using graph::Node;
using graph::ValueId;

class ConvFolder {
 public:
  explicit ConvFolder(Graph& graph)
      : graph_(graph), readers_(count_readers(graph)), producer_(graph.values.size(), kNoNode) {}

  void run() {
    for (Node& node : std::exchange(graph_.nodes, {})) {
      if (fold(node)) continue;
      producer_[node.output] = std::ssize(graph_.nodes);
      graph_.nodes.push_back(std::move(node));
    }
    settle_folded_sources(graph_);
  }

 private:
  static constexpr int64_t kNoNode = -1;

  bool fold(const Node& node) {
    const auto* elementwise = std::get_if<Elementwise>(&node.primitive);
    if (elementwise == nullptr || elementwise->quantized != graph::QuantizedOperands{})
      return false;
    std::vector<ValueId> inputs = node.inputs;
    const bool commutes =
        elementwise->function == Function::add || elementwise->function == Function::multiply;
    // The Conv must be the later operand, so that the other is ready when it runs.
    if (commutes && producer_[inputs[1]] > producer_[inputs[0]]) std::swap(inputs[0], inputs[1]);

    const int64_t position = producer_[inputs[0]];
    if (position == kNoNode || readers_[inputs[0]] != 1) return false;
    Node& conv = graph_.nodes[position];
    const graph::Value& before = graph_.values[conv.output];
    const graph::Value& after = graph_.values[node.output];
    if (!std::holds_alternative<Conv>(conv.primitive) || before.shape != after.shape ||
        !is_float(before.type) || before.type != after.type ||
        !absorb(conv, *elementwise, inputs)) {
      return false;
    }
    conv.output = node.output;
    producer_[node.output] = position;
    graph_.sources[node.source].folded_into = conv.source;
    return true;
  }

  bool absorb(Node& conv, const Elementwise& step, const std::vector<ValueId>& inputs) {
    switch (step.function) {
      case Function::clamp: return absorb_clamp(conv, {step.alpha, step.beta});
      case Function::affine: return absorb_affine(conv, inputs[1], inputs[2]);
      case Function::multiply: return absorb_affine(conv, inputs[1], kNoValue);
      case Function::add:
        return absorb_affine(conv, kNoValue, inputs[1]) || absorb_residual(conv, inputs[1]);
      default: return false;
    }
  }

  static bool absorb_clamp(Node& node, Clamp clamp) {
    Conv& conv = std::get<Conv>(node.primitive);
    Clamp& last = node.inputs[Conv::kResidual] == kNoValue ? conv.clamp : conv.residual_clamp;
    if (last != Clamp{}) return false;
    last = clamp;
    return true;
  }

  bool absorb_residual(Node& conv, ValueId residual) const {
    const graph::Value& value = graph_.values[residual];
    const graph::Value& output = graph_.values[conv.output];
    if (conv.inputs[Conv::kResidual] != kNoValue || value.shape != output.shape ||
        !std::get<Conv>(conv.primitive).spread.empty() || value.type != output.type ||
        value.internal || output.internal) {
      return false;
    }
    conv.inputs[Conv::kResidual] = residual;
    return true;
  }

  bool absorb_affine(Node& conv, ValueId scale, ValueId shift) {
    const Shape output = graph_.values[conv.output].shape;
    ValueId& weights = conv.inputs[Conv::kWeights];
    ValueId& bias = conv.inputs[Conv::kBias];
    if (conv.inputs[Conv::kResidual] != kNoValue ||
        std::get<Conv>(conv.primitive).clamp != Clamp{} || !is_constant(weights) ||
        !is_float(graph_.values[weights].type) || !is_constant(bias) ||
        !is_per_channel(scale, output) || !is_per_channel(shift, output)) {
      return false;
    }
    if (scale != kNoValue) {
      // Quantised weights stay so, since their scales can take this one in.
      const std::optional<QuantizedBits> stored = graph_.values[weights].stored;
      weights = combine(Function::multiply, weights, scale, conv.source);
      graph_.values[weights].stored = stored;
      if (bias != kNoValue) bias = combine(Function::multiply, bias, scale, conv.source);
    }
    if (shift != kNoValue) {
      if (bias == kNoValue) bias = zeros(output[1]);
      bias = combine(Function::add, bias, shift, conv.source);
    }
    return true;
  }

  bool is_constant(ValueId id) const { return id == kNoValue || graph_.values[id].constant; }

  bool is_per_channel(ValueId id, const Shape& output) const {
    if (id == kNoValue) return true;
    const Shape& shape = graph_.values[id].shape;
    const int64_t channel_axis = std::ssize(shape) - std::ssize(output) + 1;
    return is_constant(id) && element_count(shape) == (channel_axis < 0 ? 1 : shape[channel_axis]);
  }

  /// A lazy constant: `function` of a tensor and a vector that lies along its first axis.
  ValueId combine(Function function, ValueId tensor, ValueId vector, int64_t source) {
    Shape column(graph_.values[tensor].shape.size(), 1);
    column[0] = element_count(graph_.values[vector].shape);
    const ValueId aligned = graph_.add(graph::Reshape{column}, {vector}, source);
    return graph_.add(Elementwise{function}, {tensor, aligned}, source, ElementType::fp32);
  }

  ValueId zeros(int64_t count) {
    const auto make = [count] {
      return Tensor::from_reals(ElementType::fp32, {count}, std::vector<double>(count));
    };
    return graph_.add_value({.shape = {count}, .constant = graph::Constant(make)});
  }

  Graph& graph_;
  std::vector<int64_t> readers_;
  std::vector<int64_t> producer_;  ///< By value: a position in graph_.nodes.
};

}  // namespace

void fold_into_convs(Graph& graph) { ConvFolder(graph).run(); }

void delay_input_conversions(Graph& graph) {
  std::vector<int64_t> nodes_of_source(graph.sources.size());
  for (const Node& node : graph.nodes) ++nodes_of_source[node.source];
  std::vector<bool> is_input(graph.values.size());
  for (const graph::Terminal& input : graph.inputs) is_input[input.value] = true;

  std::map<ValueId, Node> delayed;  // By output.
  std::vector<Node> layer;
  const auto end_layer = [&] {
    for (Node& node : std::exchange(layer, {})) graph.nodes.push_back(std::move(node));
  };
  for (Node& node : std::exchange(graph.nodes, {})) {
    if (!layer.empty() && layer.back().source != node.source) end_layer();
    const auto* step = std::get_if<Elementwise>(&node.primitive);
    if (step != nullptr && step->function == Function::copy && is_input[node.inputs[0]] &&
        nodes_of_source[node.source] == 1) {
      delayed.emplace(node.output, node);
      continue;
    }
    for (const ValueId id : node.inputs) {
      if (auto conversion = delayed.extract(id))
        graph.nodes.push_back(std::move(conversion.mapped()));
    }
    layer.push_back(std::move(node));
  }
  end_layer();
  for (auto& [output, node] : delayed) graph.nodes.push_back(std::move(node));
}

void settle_folded_sources(Graph& graph) {
  for (const Node& node : graph.nodes) graph.sources[node.source].folded_into.reset();
  for (graph::SourceNode& source : graph.sources) {
    if (!source.folded_into) continue;
    const std::optional<int64_t> onward = graph.sources[*source.folded_into].folded_into;
    if (onward) source.folded_into = onward;
  }
}

}  // namespace stridesim::lowering
