#include "compiler/choose_lowering.hpp"

#include <limits>

#include "base/error.hpp"
#include "compiler/conv/describe.hpp"
#include "compiler/conv/plan.hpp"
#include "compiler/traffic.hpp"
#include "isa/cost.hpp"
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

View in_memory(const graph::Value& value) {
  return View::packed(isa::Space::memory, 0, value.type, value.shape,
                      channels_last(value.shape.size()));
}

/// A Pad or StrideSlice as a step of its own: it reads, passes its unit, and writes its result.
double step_cycles(const Graph& layer, const Node& node, const isa::Hardware& hardware) {
  const View input = in_memory(layer.values[node.inputs[0]]);
  const View output = in_memory(layer.values[node.output]);
  const auto* slice = std::get_if<graph::StrideSlice>(&node.primitive);
  Traffic reads(bytes_of(input.type));
  const AxisOrder order = input.order();
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    const Window window = slice != nullptr ? slice->windows[*axis] : Window{};
    reads.repeat(window.kernel, window.dilation * input.pitches[*axis]);
    reads.repeat(window.outputs(input.shape[*axis]), window.stride * input.pitches[*axis]);
  }
  const int64_t unit_cycles =
      slice != nullptr
          ? isa::cycles_at(output.bytes(), hardware.slice_bytes_per_cycle)
          : isa::cycles_at(output.bytes() - input.bytes(), hardware.pad_bytes_per_cycle);
  return std::max(reads.cycles(hardware) + Traffic(output.bytes()).cycles(hardware),
                  static_cast<double>(unit_cycles)) +
         2 * static_cast<double>(hardware.memory_latency_cycles);
}

double estimate(const Graph& layer, const isa::Hardware& hardware) {
  double cycles = 0;
  FusedConv nodes{&layer.nodes.back()};
  for (const Node& node : layer.nodes) {
    if (node.in_load) {
      (std::holds_alternative<graph::Pad>(node.primitive) ? nodes.pad : nodes.slice) = &node;
    } else if (&node != nodes.conv) {
      cycles += step_cycles(layer, node, hardware);
    }
  }
  const ConvProblem problem = describe_conv(layer, nodes, in_memory(layer.values[nodes.input()]),
                                            in_memory(layer.values[nodes.conv->output]), hardware);
  return cycles + plan_conv(problem, hardware.sram_bytes, hardware).cycles;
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
