#include "compiler/fit.hpp"

#include <algorithm>
#include <map>
#include <span>

namespace stridesim::compiler {
namespace {

using graph::Graph;
using graph::Node;
using graph::ValueId;

/// The nodes of one source as a graph of their own, which reads and writes memory.
Graph layer_of(const Graph& graph, std::span<const Node> nodes) {
  Graph layer{.sources = {graph.sources[nodes.front().source]}};
  layer.sources.front().folded_into.reset();
  std::map<ValueId, ValueId> copies{{graph::kNoValue, graph::kNoValue}};
  for (Node node : nodes) {
    for (ValueId& input : node.inputs) {
      if (!copies.contains(input)) {
        copies[input] = layer.add_value(graph.values[input]);
        if (!graph.values[input].constant) layer.inputs.push_back({.value = copies[input]});
      }
      input = copies[input];
    }
    const ValueId output = layer.add_value(graph.values[node.output]);
    node.output = copies[node.output] = output;
    node.source = 0;
    layer.nodes.push_back(std::move(node));
  }
  layer.outputs.push_back({.value = layer.nodes.back().output});
  return layer;
}

}  // namespace

std::vector<NodeRefusal> nodes_that_do_not_fit(const Graph& lowered,
                                               const isa::Hardware& hardware) {
  std::vector<NodeRefusal> refusals;
  for (auto first = lowered.nodes.begin(); first != lowered.nodes.end();) {
    const auto last = std::find_if(first, lowered.nodes.end(),
                                   [&](const Node& node) { return node.source != first->source; });
    try {
      schedule(layer_of(lowered, {first, last}), hardware);
    } catch (const NodeRefusal& refusal) {
      refusals.emplace_back(lowered, first->source, refusal.reason);
    } catch (const Error& refusal) {  // Its inputs or its output, before or after its nodes.
      refusals.emplace_back(lowered, first->source, refusal.what());
    }
    first = last;
  }
  return refusals;
}

}  // namespace stridesim::compiler
