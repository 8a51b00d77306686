#include "compiler/fit.hpp"

#include <map>
#include <utility>

#include "compiler/pipeline.hpp"

namespace stridesim::compiler {
namespace {

/// The nodes of one source as a graph of their own, with its inputs and its output in memory.
graph::Graph lone_layer(const graph::Graph& graph, std::span<const graph::Node> nodes) {
  graph::Graph layer{.sources = {graph.sources[nodes.front().source]}};
  layer.sources.front().folded_into.reset();
  std::map<graph::ValueId, graph::ValueId> copies{{graph::kNoValue, graph::kNoValue}};
  for (graph::Node node : nodes) {
    for (graph::ValueId& input : node.inputs) {
      if (!copies.contains(input)) {
        copies[input] = layer.add_value(graph.values[input]);
        if (!graph.values[input].constant) layer.inputs.push_back({.value = copies[input]});
      }
      input = copies[input];
    }
    const graph::ValueId output = layer.add_value(graph.values[node.output]);
    node.output = copies[node.output] = output;
    node.source = 0;
    layer.nodes.push_back(std::move(node));
  }
  layer.outputs.push_back({.value = layer.nodes.back().output});
  return layer;
}

}  // namespace

std::vector<NodeRefusal> nodes_that_do_not_fit(const graph::Graph& lowered,
                                               const isa::Hardware& hardware) {
  std::vector<NodeRefusal> refusals;
  for (const std::span<const graph::Node> nodes : nodes_by_layer(lowered)) {
    try {
      const graph::Graph layer = lone_layer(lowered, nodes);
      program_of(candidates_for_lowered(layer, {hardware}).front(), {hardware});
    } catch (const NodeRefusal& refusal) {
      refusals.emplace_back(lowered, nodes.front().source, refusal.cause);
    } catch (const Error& refusal) {  // Its tensors pass the limit of memory.
      refusals.emplace_back(lowered, nodes.front().source, refusal);
    }
  }
  return refusals;
}

}  // namespace stridesim::compiler
