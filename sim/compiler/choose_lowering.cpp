#include "compiler/choose_lowering.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/error.hpp"
#include "compiler/estimator.hpp"
#include "lowering/strides.hpp"
#include "lowering/support.hpp"

namespace stridesim::compiler {
namespace {

using graph::Graph;
using graph::Node;

// Estimates are no finer than this, so a later candidate must win by more.
constexpr double kClearWin = 0.95;

bool is_among(graph::ValueId id, const std::vector<graph::Terminal>& terminals) {
  return std::ranges::count(terminals, id, &graph::Terminal::value) > 0;
}

/// The Conv as a graph of its own. Its operands that are network inputs or outputs stay so.
Graph alone(const Graph& graph, Node conv) {
  Graph layer{.sources = {graph.sources[conv.source]}};
  const auto copy = [&](graph::ValueId& id) {
    if (id == graph::kNoValue) return;
    const graph::ValueId original = std::exchange(id, layer.add_value(graph.values[id]));
    if (is_among(original, graph.inputs)) layer.inputs.push_back({.value = id});
    if (is_among(original, graph.outputs)) layer.outputs.push_back({.value = id});
  };
  std::ranges::for_each(conv.inputs, copy);
  copy(conv.output);
  conv.source = 0;
  layer.nodes.push_back(std::move(conv));
  return layer;
}

// Placement comes later, so this guesses it: a tensor stays on chip if two like it leave room.
double estimate(const Graph& layer, const isa::Hardware& hardware) {
  const auto on_chip = [&](graph::ValueId id) {
    const graph::Value& value = layer.values[id];
    return hardware.sram_keeps_tensors && !is_among(id, layer.inputs) &&
           !is_among(id, layer.outputs) &&
           element_count(value.shape) * bytes_of(value.type) <= hardware.sram_bytes * 2 / 5;
  };
  Estimator estimator(layer, hardware);
  double cycles = 0;
  for (const Node& node : layer.nodes)
    cycles += estimator.cycles(node, {on_chip, hardware.sram_bytes});
  return cycles;
}

}  // namespace

Lowering cheapest_lowering(const Graph& graph, const Node& conv, const isa::Hardware& hardware) {
  // If none can run, the first is still taken, to be refused with its reasons.
  const std::vector<Lowering> candidates = lowering::available_lowerings(hardware);
  Lowering best = candidates.front();
  double least = std::numeric_limits<double>::infinity();
  for (const Lowering candidate : candidates) {
    try {
      Graph layer = alone(graph, conv);
      lowering::rewrite_strides(layer, [&](const Graph&, const Node&) { return candidate; });
      lowering::require_support(layer, hardware);
      const double cycles = estimate(layer, hardware);
      if (cycles < kClearWin * least) {
        best = candidate;
        least = cycles;
      }
    } catch (const Error&) {
      continue;
    }
  }
  return best;
}

}  // namespace stridesim::compiler
