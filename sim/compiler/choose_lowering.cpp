#include "compiler/choose_lowering.hpp"

#include <limits>

#include "base/error.hpp"
#include "compiler/estimator.hpp"
#include "lowering/strides.hpp"
#include "lowering/support.hpp"

namespace stridesim::compiler {
namespace {

using graph::Graph;
using graph::Node;
using lowering::Lowering;

// Estimates are no finer than this, so a later candidate must win by more.
constexpr double kClearWin = 0.95;

Graph alone(const Graph& graph, Node conv) {
  Graph layer{.sources = {graph.sources[conv.source]}};
  const auto copy = [&](graph::ValueId& id) {
    if (id != graph::kNoValue) id = layer.add_value(graph.values[id]);
  };
  std::ranges::for_each(conv.inputs, copy);
  copy(conv.output);
  conv.source = 0;
  layer.nodes.push_back(std::move(conv));
  return layer;
}

double estimate(const Graph& layer, const isa::Hardware& hardware) {
  const Estimator estimator(layer, hardware);
  double cycles = 0;
  for (const Node& node : layer.nodes) {
    cycles += estimator.cycles(node, {[](graph::ValueId) { return false; }, hardware.sram_bytes});
  }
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
