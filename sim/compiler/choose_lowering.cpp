#include "compiler/choose_lowering.hpp"

#include <algorithm>
#include <limits>
#include <set>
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

/// The values that are a graph's inputs or its outputs.
struct Terminals {
  explicit Terminals(const Graph& graph) {
    for (const graph::Terminal& input : graph.inputs) inputs.insert(input.value);
    for (const graph::Terminal& output : graph.outputs) outputs.insert(output.value);
  }

  std::set<graph::ValueId> inputs;
  std::set<graph::ValueId> outputs;
};

/// The Conv as a graph of its own. Its operands that are network inputs or outputs stay so.
Graph alone(const Graph& graph, const Terminals& terminals, Node conv) {
  Graph layer{.sources = {graph.sources[conv.source]}};
  const auto copy = [&](graph::ValueId& id) {
    if (id == graph::kNoValue) return;
    const graph::ValueId original = std::exchange(id, layer.add_value(graph.values[id]));
    if (terminals.inputs.contains(original)) layer.inputs.push_back({.value = id});
    if (terminals.outputs.contains(original)) layer.outputs.push_back({.value = id});
  };
  std::ranges::for_each(conv.inputs, copy);
  copy(conv.output);
  conv.source = 0;
  layer.nodes.push_back(std::move(conv));
  return layer;
}

// Placement comes later, so this guesses it: a tensor stays on chip if two like it leave room.
double estimate(const Graph& layer, const isa::Hardware& hardware) {
  const Terminals terminals(layer);
  const auto on_chip = [&](graph::ValueId id) {
    const graph::Value& value = layer.values[id];
    return hardware.sram_keeps_tensors && !terminals.inputs.contains(id) &&
           !terminals.outputs.contains(id) &&
           element_count(value.shape) * bytes_of(value.type) <= hardware.sram_bytes * 2 / 5;
  };
  Estimator estimator(layer, hardware);
  double cycles = 0;
  for (const Node& node : layer.nodes) {
    cycles += estimator.cycles(node, {on_chip, hardware.sram_bytes});
  }
  return cycles;
}

/// `conv` is a graph of one Conv.
Lowering cheapest_lowering(const Graph& conv, const isa::Hardware& hardware) {
  // If none can run, the first is still taken, to be refused with its reasons.
  const std::vector<Lowering> candidates = lowering::available_lowerings(hardware);
  Lowering best = candidates.front();
  double least = std::numeric_limits<double>::infinity();
  for (const Lowering candidate : candidates) {
    try {
      Graph layer = conv;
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

}  // namespace

void rewrite_strides_cheapest(Graph& graph, const isa::Hardware& hardware) {
  const Terminals terminals(graph);
  lowering::rewrite_strides(graph, [&](const Graph& so_far, const Node& conv) {
    return cheapest_lowering(alone(so_far, terminals, conv), hardware);
  });
}

}  // namespace stridesim::compiler
