#include "compiler/lone_layer.hpp"

#include <map>
#include <utility>

namespace stridesim::compiler {

graph::Graph lone_layer(const graph::Graph& graph, std::span<const graph::Node> nodes,
                        const std::function<bool(graph::ValueId)>& in_memory) {
  graph::Graph layer{.sources = {graph.sources[nodes.front().source]}};
  layer.sources.front().folded_into.reset();
  std::map<graph::ValueId, graph::ValueId> copies{{graph::kNoValue, graph::kNoValue}};
  for (graph::Node node : nodes) {
    for (graph::ValueId& input : node.inputs) {
      if (!copies.contains(input)) {
        copies[input] = layer.add_value(graph.values[input]);
        const bool is_input = !graph.values[input].constant && in_memory(input);
        if (is_input) layer.inputs.push_back({.value = copies[input]});
      }
      input = copies[input];
    }
    const graph::ValueId output = layer.add_value(graph.values[node.output]);
    node.output = copies[node.output] = output;
    node.source = 0;
    layer.nodes.push_back(std::move(node));
  }
  if (in_memory(nodes.back().output)) layer.outputs.push_back({.value = layer.nodes.back().output});
  return layer;
}

}  // namespace stridesim::compiler
