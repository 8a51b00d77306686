#include <algorithm>
#include <numeric>
#include <utility>

#include "graph/quantization.hpp"
#include "lowering/folding.hpp"
#include "lowering/quantization.hpp"

namespace stridesim::lowering {
namespace {

using graph::Conv;
using graph::Elementwise;
using graph::Graph;
using graph::kNoValue;
using graph::Node;
using graph::ValueId;

/// How a tensor is to be stored.
struct Storage {
  Quantization quantization;
  ElementType type = ElementType::int8;

  /// Whether rounding to it saturates wherever `clamp` would bind.
  bool implies(const Clamp& clamp) const {
    const Clamp stored = graph::quantized_clamp(clamp, quantization);
    return stored.low <= lowest_value(type) && stored.high >= highest_value(type);
  }
};

class QuantizationFolder {
 public:
  explicit QuantizationFolder(Graph& graph)
      : graph_(graph),
        readers_(count_readers(graph)),
        producers_(graph.values.size()),
        is_quantized_(is_quantized(graph)) {
    for (Node& node : graph.nodes) producers_[node.output] = &node;
  }

  void run() {
    // From the end, so that a Relu is seen with the quantisation that it has taken in.
    for (auto node = graph_.nodes.rbegin(); node != graph_.nodes.rend(); ++node) hand_over(*node);
    drop_idle_copies();
  }

 private:
  /// Leaves the node's quantising, if it does nothing else, to the nodes before it.
  void hand_over(Node& node) {
    auto* step = std::get_if<Elementwise>(&node.primitive);
    if (step == nullptr || step->quantized.inputs[0]) return;
    // Rounding to integers quantises at a scale of 1, but must not make a float network quantised.
    if (is_quantized_ && step->function == Function::round && !step->quantized.output &&
        is_8_bit(graph_.values[node.output].type)) {
      *step = graph::quantizing({});
    }
    if (!step->quantized.output) return;
    const Storage storage{*step->quantized.output, graph_.values[node.output].type};
    const bool only_quantizes =
        step->function == Function::copy ||
        (step->function == Function::clamp && storage.implies({step->alpha, step->beta}));
    if (!only_quantizes || is_float(storage.type)) return;

    const std::vector<Node*> makers = makers_of(node.inputs[0], storage.type);
    if (makers.empty()) return;
    for (Node* maker : makers) store_as(*maker, storage);
    *step = {};
  }

  /// The nodes that compute a real tensor and those that move it here; none unless all of them can
  /// work for this reader alone, and on integers.
  std::vector<Node*> makers_of(ValueId tensor, ElementType stored) const {
    std::vector<Node*> makers;
    for (std::vector<ValueId> open{tensor}; !open.empty();) {
      const ValueId id = open.back();
      open.pop_back();
      Node* node = producers_[id];
      if (node == nullptr || readers_[id] != 1 || !is_float(graph_.values[id].type)) return {};
      if (const auto* conv = std::get_if<Conv>(&node->primitive)) {
        const bool requantizes = is_8_bit(stored) && !conv->integer.scales.empty();
        if (!requantizes || node->inputs[Conv::kResidual] != kNoValue) return {};
      } else if (const graph::QuantizedOperands* operands = quantized_operands(node->primitive)) {
        if (operands->output) return {};
      } else if (std::holds_alternative<graph::Pad>(node->primitive)) {
        return {};
      } else {
        open.insert(open.end(), node->inputs.begin(), node->inputs.end());
      }
      makers.push_back(node);
    }
    return makers;
  }

  void store_as(Node& node, const Storage& storage) {
    if (auto* conv = std::get_if<Conv>(&node.primitive)) {
      quantize_result(*conv, storage.quantization);
    } else if (graph::QuantizedOperands* operands = quantized_operands(node.primitive)) {
      operands->output = storage.quantization;
    }
    graph_.values[node.output].type = storage.type;
    graph_.values[node.output].internal = false;
  }

  bool is_idle_copy(const Node& node) const {
    const auto* step = std::get_if<Elementwise>(&node.primitive);
    const ElementType type = graph_.values[node.output].type;
    return step != nullptr && step->function == Function::copy && !is_float(type) &&
           graph_.values[node.inputs[0]].type == type &&
           step->quantized.inputs[0] == step->quantized.output;
  }

  void drop_idle_copies() {
    std::vector<ValueId> same_as(graph_.values.size());
    std::iota(same_as.begin(), same_as.end(), 0);
    std::vector<std::optional<int64_t>> made_by(graph_.values.size());
    for (Node& node : std::exchange(graph_.nodes, {})) {
      for (ValueId& input : node.inputs) {
        if (input != kNoValue) input = same_as[input];
      }
      if (is_idle_copy(node)) {
        graph_.aliases[node.output] = same_as[node.output] = node.inputs[0];
        graph_.sources[node.source].folded_into = made_by[node.inputs[0]];
      } else {
        made_by[node.output] = node.source;
        graph_.nodes.push_back(std::move(node));
      }
    }
    for (graph::Terminal& output : graph_.outputs) output.value = same_as[output.value];
    settle_folded_sources(graph_);
  }

  Graph& graph_;
  std::vector<int64_t> readers_;
  std::vector<Node*> producers_;  ///< By value.
  bool is_quantized_;
};

}  // namespace

void fold_quantization(Graph& graph) { QuantizationFolder(graph).run(); }

void split_narrow_divisions(Graph& graph) {
  for (Node& node : std::exchange(graph.nodes, {})) {
    auto* step = std::get_if<Elementwise>(&node.primitive);
    if (step != nullptr && step->quantized.quotient_type != ElementType::fp32) {
      const Quantization stored = step->quantized.output.value();
      if (step->function == Function::copy) {  // Otherwise it divides already, and the scale is 1.
        node.inputs.push_back(
            graph.add_constant(Tensor::from_reals(ElementType::fp32, {}, {stored.scale})));
      }
      const Elementwise division{.function = Function::divide,
                                 .quantized = {.inputs = step->quantized.inputs}};
      node.inputs = {graph.add(division, node.inputs, node.source, step->quantized.quotient_type)};
      node.primitive = graph::quantizing({.zero_point = stored.zero_point});
      graph.sources[node.source].may_overflow = true;  // A quotient that overflows saturates.
    }
    graph.nodes.push_back(std::move(node));
  }
}

}  // namespace stridesim::lowering
