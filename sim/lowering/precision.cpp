#include "lowering/precision.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "graph/quantization.hpp"

namespace stridesim::lowering {
namespace {

using graph::Graph;
using graph::Node;
using graph::ValueId;

/// Whether the result is made of the first operand's elements.
bool keeps_type(const Node& node) {
  return graph::only_moves(node.primitive) || std::holds_alternative<graph::Lookup>(node.primitive);
}

ValueId as_type(Graph& graph, ValueId id, ElementType type, int64_t source) {
  graph::Value value = graph.values[id];
  if (value.type == type) return id;
  if (!value.constant) return graph.add(graph::Elementwise{}, {id}, source, type);
  value.type = type;
  return graph.add_value(std::move(value));
}

bool saturates(const Node& node) {
  const auto* step = std::get_if<graph::Elementwise>(&node.primitive);
  using enum Function;
  return step != nullptr &&
         std::ranges::count(std::array{sigmoid, hard_sigmoid, tanh, erf, sign}, step->function) > 0;
}

/// Infinity is right where the model itself states fp16, and as good where every reader saturates.
void note_harmless_overflows(Graph& graph) {
  const std::vector<int64_t> readers = count_readers(graph);
  std::vector<int64_t> saturating(readers.size());
  for (const Node& node : graph.nodes) saturating[node.inputs[0]] += saturates(node) ? 1 : 0;
  for (const Node& node : graph.nodes) {
    const ValueId id = node.output;
    if (graph.values[id].type == ElementType::fp16 || saturating[id] == readers[id])
      graph.sources[node.source].may_overflow = true;
  }
}

// Values that stay fp32 inside an operator may reach a Conv, or a node that only moves data.
void reconcile_types(Graph& graph, std::optional<ElementType> type, const isa::Hardware& hardware) {
  for (Node& node : std::exchange(graph.nodes, {})) {
    const ElementType first = graph.values[node.inputs[0]].type;
    if (std::holds_alternative<graph::Concat>(node.primitive)) {
      const ElementType joined = graph.values[node.output].internal ? ElementType::fp32 : first;
      graph.values[node.output].type = joined;
      for (ValueId& input : node.inputs) input = as_type(graph, input, joined, node.source);
    } else if (std::holds_alternative<graph::Overwrite>(node.primitive)) {
      graph.values[node.output].type = first;
      node.inputs[1] = as_type(graph, node.inputs[1], first, node.source);
    } else if (keeps_type(node)) {
      graph.values[node.output].type = first;
    } else if (std::holds_alternative<graph::Conv>(node.primitive) &&
               is_float(graph.values[node.inputs[graph::Conv::kWeights]].type)) {
      // fp32 holds bf16 exactly, so it serves an engine without that.
      const bool widens = first == ElementType::bf16 && !hardware.multiplies(first);
      const ElementType operands = std::get<graph::Conv>(node.primitive).is_wide
                                       ? ElementType::fp32
                                       : type.value_or(widens ? ElementType::fp32 : first);
      for (const auto input : {graph::Conv::kInput, graph::Conv::kWeights}) {
        node.inputs[input] = as_type(graph, node.inputs[input], operands, node.source);
      }
    }
    graph.nodes.push_back(std::move(node));
  }
}

}  // namespace

std::optional<ElementType> float_type(const Graph& graph, const isa::Hardware& hardware,
                                      Precision precision) {
  if ((precision == Precision::standard || precision == Precision::int8) && is_quantized(graph)) {
    return ElementType::fp32;
  }
  switch (precision) {
    case Precision::fp16: return ElementType::fp16;
    case Precision::fp32: return ElementType::fp32;
    case Precision::bf16: return ElementType::bf16;
    case Precision::int8: return ElementType::int8;
    case Precision::int16: return ElementType::int16;
    case Precision::standard: return hardware.conv_types.front();
    case Precision::keep: break;
  }
  return std::nullopt;
}

void set_precision(Graph& graph, const isa::Hardware& hardware, Precision precision) {
  const std::optional<ElementType> type = float_type(graph, hardware, precision);
  if (is_quantized(graph)) {
    if (precision == Precision::int16) {
      throw Error("--precision int16", "the model is quantised already; give the float model");
    }
    if (type && precision != Precision::standard && precision != Precision::int8) {
      graph.warnings.push_back(fmt::format(
          "the model is quantised, so --precision {} applies only to its float parts; use the "
          "float model to run every layer so",
          name_of(precision)));
    }
  } else if (type && !hardware.multiplies(*type)) {
    throw Error(fmt::format("--precision {}", name_of(precision)),
                "conv.types does not list it; choose another, or add it with --set conv.types=…",
                Grounds::hardware("conv.types"));
  }
  note_harmless_overflows(graph);
  for (graph::Value& value : graph.values) {
    if (!is_float(value.type)) continue;
    value.type = value.internal ? ElementType::fp32 : type.value_or(value.type);
  }
  reconcile_types(graph, type, hardware);
}

}  // namespace stridesim::lowering
