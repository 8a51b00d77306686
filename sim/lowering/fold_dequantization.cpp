#include <algorithm>
#include <utility>

#include "graph/quantization.hpp"
#include "lowering/integer_sums.hpp"
#include "lowering/quantization.hpp"

namespace stridesim::lowering {
namespace {

using graph::Conv;
using graph::Dequantized;
using graph::Graph;
using graph::kNoValue;
using graph::Node;
using graph::ValueId;

/// The scale of a node that does nothing but dequantise a tensor of up to 16 bits.
std::optional<Quantization> dequantization_of(const Graph& graph, const Node& node) {
  const auto* step = std::get_if<graph::Elementwise>(&node.primitive);
  if (step == nullptr || step->function != Function::copy || step->quantized.output ||
      bytes_of(graph.values[node.inputs[0]].type) > 2 ||
      !is_float(graph.values[node.output].type)) {
    return std::nullopt;
  }
  return step->quantized.inputs[0];
}

class DequantizationFolder {
 public:
  explicit DequantizationFolder(Graph& graph) : graph_(graph), known_(graph.dequantized) {}

  void run() {
    for (Node& node : std::exchange(graph_.nodes, {})) {
      if (graph::QuantizedOperands* operands = quantized_operands(node.primitive)) {
        read_integers(node, *operands);
      } else if (std::holds_alternative<Conv>(node.primitive)) {
        multiply_integers(node);
        guard_against_wrapping(graph_, node);
      } else if (std::holds_alternative<graph::Concat>(node.primitive)) {
        dequantize_afresh(node);
      } else {
        move_integers(node);
      }
      if (const auto quantization = dequantization_of(graph_, node)) {
        known_[node.output] = {node.inputs[0], {*quantization}};
        converters_[node.output] = node.source;
      }
      graph_.nodes.push_back(std::move(node));
    }
    drop_unread_conversions();
  }

 private:
  /// Null unless `id` is a computed tensor that was dequantised.
  const Dequantized* computed(ValueId id) const {
    return converters_.contains(id) ? &known_.at(id) : nullptr;
  }

  /// The integers behind `id`, for `reader` to read in its place.
  ValueId take(ValueId id, const Node& reader) {
    if (const auto found = converters_.find(id); found != converters_.end()) {
      std::optional<int64_t>& folded_into = graph_.sources[found->second].folded_into;
      if (!folded_into) folded_into = reader.source;
    }
    return known_.at(id).stored;
  }

  void read_integers(Node& node, graph::QuantizedOperands& operands) {
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (const Dequantized* input = computed(node.inputs[i])) {
        operands.inputs[i] = input->quantizations[0];
        node.inputs[i] = take(node.inputs[i], node);
      }
    }
  }

  // The integers move, and the node is left to dequantise them.
  void move_integers(Node& node) {
    const Dequantized* input = computed(node.inputs[0]);
    const auto step = input == nullptr ? std::nullopt : on_stored(node.primitive, *input);
    if (!step) return;
    node.inputs = {graph_.add(*step, {take(node.inputs[0], node)}, node.source)};
    node.primitive = graph::dequantizing(input->quantizations[0]);
  }

  // A conversion of its own for each part, which a QuantizeLinear after the node can then change.
  void dequantize_afresh(Node& node) {
    for (ValueId& id : node.inputs) {
      if (const Dequantized* input = computed(id)) {
        id = graph_.add(graph::dequantizing(input->quantizations[0]), {take(id, node)}, node.source,
                        graph_.values[id].type);
      }
    }
  }

  bool suits_engine(ValueId stored) const {
    return is_8_bit(graph_.values[stored].type) || is_4_bit(graph_.values[stored].type);
  }

  ValueId in_8_bits(ValueId stored, const Node& reader) {
    const ElementType type = graph_.values[stored].type;
    if (is_8_bit(type)) return stored;
    const ValueId wider = graph_.add(graph::Elementwise{}, {stored}, reader.source,
                                     is_unsigned(type) ? ElementType::uint8 : ElementType::int8);
    if (graph_.values[wider].constant) graph_.values[wider].stored = {.own = 4};
    return wider;
  }

  void multiply_integers(Node& node) {
    ValueId& x = node.inputs[Conv::kInput];
    ValueId& weights = node.inputs[Conv::kWeights];
    const ValueId bias = node.inputs[Conv::kBias];
    if (!known_.contains(x) || !known_.contains(weights)) return;
    const Dequantized& input = known_.at(x);
    const Dequantized& filters = known_.at(weights);
    if (input.quantizations.size() > 1 || (filters.quantizations.size() > 1 && filters.axis != 0) ||
        !suits_engine(input.stored) || !suits_engine(filters.stored) ||
        (bias != kNoValue && !graph_.values[bias].constant)) {
      return;
    }
    std::get<Conv>(node.primitive).integer = graph::integer_conv(
        input.quantizations[0], filters.quantizations, graph_.values[weights].shape[0]);
    x = in_8_bits(take(x, node), node);
    weights = in_8_bits(take(weights, node), node);
    if (bias != kNoValue) make_bias_integer(graph_, node);
  }

  void drop_unread_conversions() {
    const std::vector<int64_t> readers = count_readers(graph_);
    std::erase_if(graph_.nodes, [&](const Node& node) {
      return converters_.contains(node.output) && readers[node.output] == 0;
    });
    for (const Node& node : graph_.nodes) graph_.sources[node.source].folded_into.reset();
  }

  Graph& graph_;
  std::map<ValueId, Dequantized> known_;
  std::map<ValueId, int64_t> converters_;  ///< The source that dequantises each computed tensor.
};

}  // namespace

void fold_dequantization(Graph& graph) { DequantizationFolder(graph).run(); }

}  // namespace stridesim::lowering
