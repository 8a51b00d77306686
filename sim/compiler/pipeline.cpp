#include "compiler/pipeline.hpp"

#include <algorithm>
#include <functional>

#include "base/error.hpp"
#include "compiler/decide/graph_search.hpp"
#include "compiler/decide/lowerings.hpp"
#include "compiler/emit/emit.hpp"
#include "compiler/rivals.hpp"
#include "compiler/trials.hpp"
#include "lowering/depth_to_space.hpp"
#include "lowering/folding.hpp"
#include "lowering/gathered_windows.hpp"
#include "lowering/growing_values.hpp"
#include "lowering/narrowed_constants.hpp"
#include "lowering/phases.hpp"
#include "lowering/precision.hpp"
#include "lowering/quantization.hpp"
#include "lowering/stored_weights.hpp"
#include "lowering/strides.hpp"
#include "lowering/support.hpp"
#include "lowering/tables.hpp"
#include "lowering/wide_values.hpp"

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
      [&](Graph& graph) {
        if (lowering::float_type(graph, hardware, precision) == ElementType::fp16) {
          lowering::widen_growing_values(graph, hardware.multiplies(ElementType::fp32));
          lowering::keep_wide_values(graph);
        }
      },
      lowering::fold_dequantization,
      lowering::fold_into_convs,
      lowering::fold_quantization,
      [&](Graph& graph) { lowering::set_precision(graph, hardware, precision); },
      [&](Graph& graph) {
        if (hardware.output_table) lowering::fold_into_tables(graph);
      },
      lowering::split_narrow_divisions,
      lowering::fold_quantized_clamps,
      [&](Graph& graph) { lowering::warn_of_unused_sparsity(graph, hardware); },
      [&](Graph& graph) { lowering::fold_depth_to_space(graph, hardware.conv_cols); },
      lowering::run_by_phases,
      lowering::recognise_gathered_windows,
      lowering::delay_input_conversions,
  };
  Graph graph = source;
  for (const auto& pass : passes) {
    pass(graph);
    verify(graph);
  }
  return graph;
}

/// By the estimate.
Lowerings cheapest(const OpenLowerings& open, const Pinned& pinned, Catalogue& catalogue) {
  if (!open.has_choice()) return open.wherever_possible(Lowering::automatic);
  try {
    const Outline outline = outline_of(open.graph, catalogue.machine().hardware, open.spellings);
    const Found found = search_graph(open.graph, outline, catalogue, {&pinned});
    return open.chosen_in(found.decision.schedule, outline);
  } catch (const Error&) {
    // Some layer cannot run in any way. The steps that follow say which, with all their reasons.
    return open.wherever_possible(Lowering::automatic);
  }
}

Attempt attempt(const Graph& source, const Graph& unlowered, const Lowerings& lowerings,
                const isa::Hardware& hardware) {
  Graph graph = with_lowerings(unlowered, lowerings, hardware);
  auto objections =
      lowering::objections_to(graph, hardware, lowering::limits_broken_by_source(source, hardware));
  return {std::move(graph), std::move(objections)};
}

Compiled by_estimate(Graph lowered, const Pinned& pinned, Catalogue& catalogue) {
  const isa::Hardware& hardware = catalogue.machine().hardware;
  const Outline outline = outline_of(lowered, hardware);
  Groups groups(outline, catalogue, std::nullopt);
  Found found = search_graph(lowered, outline, catalogue, {.pinned = &pinned, .groups = &groups});
  isa::Program program = emit(lowered, outline, found.decision.schedule, hardware);
  return {std::move(lowered), std::move(found.decision), std::move(program)};
}

Compiled labelled(Compiled compiled, const Request& request) {
  compiled.program.workload = compiled.lowered.origin;
  compiled.program.lowering = name_of(request.lowering);
  compiled.program.precision = name_of(leading_type(compiled.lowered));
  compiled.program.check_constants =
      [narrowed = lowering::NarrowedConstants(compiled.lowered),
       assumed = lowering::AssumedWeights(compiled.lowered, request.hardware)] {
        narrowed.require_range();
        return assumed();
      };
  return compiled;
}

}  // namespace

Compiled compile(const Graph& source, const Request& request) {
  return within(source.origin, [&] {
    const isa::Hardware& hardware = request.hardware;
    const Machine machine(hardware);
    Catalogue catalogue(machine);
    const Graph unlowered = prepared(source, hardware, request.precision);
    const Pinned pinned = request.pins != nullptr ? Pinned(*request.pins, unlowered) : Pinned();
    const OpenLowerings open(unlowered, hardware, request.lowering, pinned);
    const Lowerings favourite = cheapest(open, pinned, catalogue);
    Attempt lowered = attempt(source, unlowered, favourite, hardware);
    lowering::require_none(lowered.objections, lowered.graph);

    const bool has_trials = request.stopwatch && is_worth_trials(unlowered, hardware);
    return labelled(
        has_trials ? winner_of({unlowered, open, favourite, pinned, catalogue, request.stopwatch})
                   : by_estimate(std::move(lowered.graph), pinned, catalogue),
        request);
  });
}

Compiled compile_lowered(Graph lowered, const Request& request) {
  const Machine machine(request.hardware);
  Catalogue catalogue(machine);
  return labelled(by_estimate(std::move(lowered), {}, catalogue), request);
}

void require_pinned_layers(const Graph& source, const Request& request) {
  if (request.pins == nullptr) return;
  within(source.origin, [&] {
    return Pinned(*request.pins, prepared(source, request.hardware, request.precision));
  });
}

Attempt try_lower(const Graph& source, const isa::Hardware& hardware, Lowering lowering,
                  Precision precision) {
  return within(source.origin, [&] {
    const Machine machine(hardware);
    Catalogue catalogue(machine);
    const Graph unlowered = prepared(source, hardware, precision);
    const Lowerings lowerings = cheapest({unlowered, hardware, lowering, {}}, {}, catalogue);
    return attempt(source, unlowered, lowerings, hardware);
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
