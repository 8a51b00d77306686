#include "compiler/pipeline.hpp"

#include <algorithm>
#include <functional>

#include "base/error.hpp"
#include "compiler/choose_lowering.hpp"
#include "compiler/schedule.hpp"
#include "compiler/synchronise.hpp"
#include "lowering/folding.hpp"
#include "lowering/gathered_windows.hpp"
#include "lowering/precision.hpp"
#include "lowering/quantization.hpp"
#include "lowering/strides.hpp"
#include "lowering/support.hpp"

namespace stridesim::compiler {
namespace {

using graph::Graph;

/// The type that the first Conv multiplies, or else that of the first output.
ElementType leading_type(const Graph& graph) {
  for (const graph::Node& node : graph.nodes) {
    if (std::holds_alternative<graph::Conv>(node.primitive))
      return graph.values[node.inputs[0]].type;
  }
  return graph.outputs.empty() ? ElementType::fp32 : graph.values[graph.outputs[0].value].type;
}

}  // namespace

Attempt try_lower(const Graph& source, const isa::Hardware& hardware, Lowering lowering,
                  Precision precision) {
  const auto rewrite_strides = [&](Graph& graph) {
    if (lowering == Lowering::automatic) return rewrite_strides_cheapest(graph, hardware);
    lowering::rewrite_strides(graph, [&](const Graph&, const graph::Node&) { return lowering; });
  };
  const std::vector<std::function<void(Graph&)>> passes{
      lowering::fold_dequantization,
      lowering::fold_into_convs,
      lowering::fold_quantization,
      [&](Graph& graph) { lowering::set_precision(graph, hardware, precision); },
      lowering::recognise_gathered_windows,
      rewrite_strides,
  };
  Graph graph = source;
  for (const auto& pass : passes) {
    within(graph.origin, [&] { pass(graph); });
    verify(graph);
  }
  auto objections =
      lowering::objections_to(graph, hardware, lowering::limits_broken_by_source(source, hardware));
  return {std::move(graph), std::move(objections)};
}

Graph lower(const Graph& source, const isa::Hardware& hardware, Lowering lowering,
            Precision precision) {
  Attempt attempt = try_lower(source, hardware, lowering, precision);
  within(source.origin, [&] { lowering::require_none(attempt.objections, attempt.graph); });
  return std::move(attempt.graph);
}

isa::Program compile(const Graph& lowered, const isa::Hardware& hardware) {
  isa::Program program = within(lowered.origin, [&] { return schedule(lowered, hardware); });
  derive_waits(program.instructions);
  program.workload = lowered.origin;
  program.precision = name_of(leading_type(lowered));
  return program;
}

bool has_values(const Graph& source, const isa::Hardware& hardware, Precision precision) {
  const std::optional<ElementType> type = lowering::float_type(source, hardware, precision);
  return !type || is_float(*type) || std::ranges::none_of(source.values, [](const auto& value) {
    return is_float(value.type);
  });
}

}  // namespace stridesim::compiler
