#include <utility>

#include "lowering/folding.hpp"
#include "lowering/quantization.hpp"

namespace stridesim::lowering {
namespace {

/// `between` is the type of the tensor that `step` makes and `clamp` reads.
bool absorb_quantized_clamp(graph::Elementwise& step, ElementType between,
                            const graph::Elementwise& clamp) {
  if (step.quantized.fixed_point || clamp.quantized.fixed_point) return false;
  const std::optional<Quantization> stored = step.quantized.output;
  const Clamp bounds{clamp.alpha, clamp.beta};
  // The vector unit can round to a grid on the way, but not to a narrower float.
  const bool is_exact = stored == clamp.quantized.inputs[0] &&
                        (stored ? !is_float(between) : between == ElementType::fp32);
  if (!is_exact || step.clamp != Clamp{} || bounds == Clamp{}) return false;
  if (stored) step.grid = {between, *stored};
  step.clamp = bounds;
  step.quantized.output = clamp.quantized.output;
  return true;
}

}  // namespace

void fold_quantized_clamps(graph::Graph& graph) {
  const std::vector<int64_t> readers = count_readers(graph);
  std::vector<int64_t> nodes_of_source(graph.sources.size());
  for (const graph::Node& node : graph.nodes) ++nodes_of_source[node.source];
  std::vector<std::optional<std::size_t>> producers(graph.values.size());

  const auto fold = [&](const graph::Node& node) {
    const auto* clamp = std::get_if<graph::Elementwise>(&node.primitive);
    const graph::ValueId input = node.inputs[0];
    const std::optional<std::size_t> position = producers[input];
    if (clamp == nullptr || clamp->function != Function::clamp || !clamp->quantized.output ||
        nodes_of_source[node.source] > 1 || readers[input] > 1 || !position)
      return false;
    graph::Node& producer = graph.nodes[*position];
    auto* step = std::get_if<graph::Elementwise>(&producer.primitive);
    if (step == nullptr || !absorb_quantized_clamp(*step, graph.values[input].type, *clamp))
      return false;
    producer.output = node.output;
    graph.sources[node.source].folded_into = producer.source;
    return true;
  };
  for (graph::Node& node : std::exchange(graph.nodes, {})) {
    if (fold(node)) continue;
    producers[node.output] = graph.nodes.size();
    graph.nodes.push_back(std::move(node));
  }
  settle_folded_sources(graph);
}

}  // namespace stridesim::lowering
