#include "compiler/choose_lowering.hpp"

#include <limits>
#include <optional>
#include <set>

#include "base/error.hpp"
#include "compiler/estimator.hpp"
#include "compiler/lone_layer.hpp"
#include "lowering/strides.hpp"
#include "lowering/support.hpp"

namespace stridesim::compiler {
namespace {

using graph::Graph;
using graph::Node;

// Estimates are no finer than this, so a later candidate must win by more.
constexpr double kClearWin = 0.95;

/// The values that are a graph's inputs or its outputs.
std::set<graph::ValueId> terminals_of(const Graph& graph) {
  std::set<graph::ValueId> values;
  for (const graph::Terminal& input : graph.inputs) values.insert(input.value);
  for (const graph::Terminal& output : graph.outputs) values.insert(output.value);
  return values;
}

// Placement comes later, so this guesses it: a tensor stays on chip if two like it leave room.
double estimate(const Graph& layer, const isa::Hardware& hardware) {
  const std::set<graph::ValueId> terminals = terminals_of(layer);
  const auto on_chip = [&](graph::ValueId id) {
    const graph::Value& value = layer.values[id];
    return hardware.sram_keeps_tensors && !terminals.contains(id) &&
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
  std::optional<Lowering> best;
  double least = std::numeric_limits<double>::infinity();
  for (const lowering::Method& method : lowering::kMethods) {
    if (!method.runs_on(hardware)) continue;
    const Lowering candidate = method.id;
    if (!best) best = candidate;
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
  return best.value();
}

}  // namespace

void rewrite_strides_cheapest(Graph& graph, const isa::Hardware& hardware) {
  const std::set<graph::ValueId> terminals = terminals_of(graph);
  const auto is_terminal = [&](graph::ValueId id) { return terminals.contains(id); };
  lowering::rewrite_strides(graph, [&](const Graph& so_far, const Node& conv) {
    return cheapest_lowering(lone_layer(so_far, {&conv, 1}, is_terminal), hardware);
  });
}

}  // namespace stridesim::compiler
