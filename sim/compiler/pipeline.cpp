#include "compiler/pipeline.hpp"

#include <algorithm>
#include <functional>

#include "base/error.hpp"
#include "compiler/decide/graph_search.hpp"
#include "compiler/decide/lowerings.hpp"
#include "compiler/emit/emit.hpp"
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

/// Every pass before the strides are rewritten.
Graph prepared(const Graph& source, const isa::Hardware& hardware, Precision precision) {
  const std::vector<std::function<void(Graph&)>> passes{
      lowering::fold_dequantization,
      lowering::fold_into_convs,
      lowering::fold_quantization,
      [&](Graph& graph) { lowering::set_precision(graph, hardware, precision); },
      lowering::recognise_gathered_windows,
  };
  Graph graph = source;
  for (const auto& pass : passes) {
    pass(graph);
    verify(graph);
  }
  return graph;
}

Lowerings cheapest(const OpenLowerings& open, const Pinned& pinned, Catalogue& catalogue) {
  if (open.has_choice()) {
    try {
      const Outline outline = outline_of(open.graph, catalogue.machine().hardware, open.spellings);
      return open.chosen_in(search_graph(open.graph, outline, pinned, catalogue).decision.schedule, outline);
    } catch (const Error&) {
    }
  }
  return open.wherever_possible(Lowering::automatic);
}

Attempt attempt(const Graph& source, Graph unlowered, const Lowerings& lowerings, const isa::Hardware& hardware) {
  Graph graph = with_lowerings(std::move(unlowered), lowerings);
  auto objections =
      lowering::objections_to(graph, hardware, lowering::limits_broken_by_source(source, hardware));
  return {std::move(graph), std::move(objections)};
}

Compiled finish(Graph lowered, const Request& request, const Pinned& pinned, Catalogue& catalogue) {
  const Outline outline = outline_of(lowered, request.hardware);
  Found found = search_graph(lowered, outline, pinned, catalogue);
  isa::Program program = emit(lowered, outline, found.decision.schedule, request.hardware);
  program.workload = lowered.origin;
  program.lowering = name_of(request.lowering);
  program.precision = name_of(leading_type(lowered));
  return {std::move(lowered), std::move(found.decision), std::move(program)};
}

}  // namespace

Compiled compile(const Graph& source, const Request& request) {
  return within(source.origin, [&] {
    const Machine machine(request.hardware);
    Catalogue catalogue(machine);
    Graph unlowered = prepared(source, request.hardware, request.precision);
    const Pinned pinned = request.pins ? Pinned(*request.pins, unlowered) : Pinned();
    const Lowerings lowerings = cheapest({unlowered, request.hardware, request.lowering, pinned}, pinned, catalogue);
    Attempt lowered = attempt(source, std::move(unlowered), lowerings, request.hardware);
    lowering::require_none(lowered.objections, lowered.graph);
    return finish(std::move(lowered.graph), request, pinned, catalogue);
  });
}

Compiled compile_lowered(Graph lowered, const Request& request) {
  const Machine machine(request.hardware);
  Catalogue catalogue(machine);
  return finish(std::move(lowered), request, {}, catalogue);
}

Attempt try_lower(const Graph& source, const isa::Hardware& hardware, Lowering lowering,
                  Precision precision) {
  return within(source.origin, [&] {
    const Machine machine(hardware);
    Catalogue catalogue(machine);
    Graph unlowered = prepared(source, hardware, precision);
    const Lowerings lowerings = cheapest({unlowered, hardware, lowering, {}}, {}, catalogue);
    return attempt(source, std::move(unlowered), lowerings, hardware);
  });
}

Graph lower(const Graph& source, const isa::Hardware& hardware, Lowering lowering,
            Precision precision) {
  Attempt attempt = try_lower(source, hardware, lowering, precision);
  within(source.origin, [&] { lowering::require_none(attempt.objections, attempt.graph); });
  return std::move(attempt.graph);
}

bool has_values(const Graph& source, const isa::Hardware& hardware, Precision precision) {
  const std::optional<ElementType> type = lowering::float_type(source, hardware, precision);
  return !type || is_float(*type) || std::ranges::none_of(source.values, [](const auto& value) {
    return is_float(value.type);
  });
}

}  // namespace stridesim::compiler
