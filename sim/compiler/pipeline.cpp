#include "compiler/pipeline.hpp"

#include <algorithm>
#include <functional>

#include "base/error.hpp"
#include "compiler/candidates.hpp"
#include "compiler/emit/emit.hpp"
#include "lowering/conv_rewrites.hpp"
#include "lowering/depth_to_space.hpp"
#include "lowering/folding.hpp"
#include "lowering/gathered_windows.hpp"
#include "lowering/growing_values.hpp"
#include "lowering/narrowed_constants.hpp"
#include "lowering/phases.hpp"
#include "lowering/precision.hpp"
#include "lowering/quantization.hpp"
#include "lowering/stored_weights.hpp"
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
  isa::require_consistent(hardware);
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
      [&](Graph& graph) { lowering::warn_of_expanded_weights(graph, hardware); },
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

Attempt attempt(const Graph& source, const Graph& unlowered, const StrideChoices& choices,
                const isa::Hardware& hardware) {
  Graph graph = with_lowerings(unlowered, choices, hardware);
  auto objections =
      lowering::objections_to(graph, hardware, lowering::limits_broken_by_source(source, hardware));
  return {std::move(graph), std::move(objections)};
}

}  // namespace

std::vector<Candidate> candidates_for(const Graph& source, const Request& request) {
  return within(source.origin, [&] {
    const isa::Hardware& hardware = request.hardware;
    const Graph unlowered = prepared(source, hardware, request.precision);
    const Pinned pinned = request.pins != nullptr ? Pinned(*request.pins, unlowered) : Pinned();
    const std::vector<StrideChoices> uniform =
        uniform_choices(unlowered, hardware, request.lowering, pinned);
    Attempt first = attempt(source, unlowered, uniform.front(), hardware);
    lowering::require_none(first.objections, first.graph);
    return search_candidates(unlowered, std::move(first.graph), uniform, pinned, request);
  });
}

std::vector<Candidate> candidates_for_lowered(const Graph& lowered, const Request& request) {
  return search_candidates(lowered, lowered, {{}}, {}, request);
}

isa::Program program_of(const Candidate& candidate, const Request& request) {
  const Graph& lowered = *candidate.lowered;
  isa::Program program =
      emit(lowered, *candidate.outline, candidate.estimated.decision.schedule, request.hardware);
  program.workload = lowered.origin;
  program.lowering = name_of(request.lowering);
  program.precision = name_of(leading_type(lowered));
  program.objective = name_of(request.objective);
  program.check_constants = [narrowed = lowering::NarrowedConstants(lowered),
                             assumed = lowering::AssumedWeights(lowered, request.hardware)] {
    narrowed.require_range();
    return assumed();
  };
  return program;
}

std::vector<int64_t> reordered_by_tiles(const Candidate& candidate, const isa::Hardware& hardware) {
  std::vector<int64_t> sources;
  auto estimate = candidate.estimated.layers.begin();
  for_each_layer(candidate.estimated.decision.schedule, [&](const schedule::Layer& planned) {
    const OutlineLayer& layer = candidate.outline->layers[estimate++->position];
    for (std::size_t i = 0; i < layer.steps.size(); ++i) {
      const auto* conv = std::get_if<ConvWork>(&layer.steps[i].work);
      if (conv == nullptr || !is_float(conv->problem.input.type)) continue;
      const ReductionTile& tile = std::get<ConvPlan>(planned.steps[i].plan).tile.reduction;
      if (!keeps_order(tile, conv->problem, hardware.conv_rows))
        return sources.push_back(layer.source);
    }
  });
  return sources;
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
    const Graph unlowered = prepared(source, hardware, precision);
    return attempt(source, unlowered, uniform_choices(unlowered, hardware, lowering, {}).front(),
                   hardware);
  });
}

std::map<int64_t, std::vector<Lowering>> lowerings_open_to_auto(const Graph& source,
                                                                const isa::Hardware& hardware,
                                                                Precision precision) {
  std::map<int64_t, std::vector<Lowering>> open;
  for (const StrideChoices& choices :
       uniform_choices(prepared(source, hardware, precision), hardware, Lowering::automatic, {})) {
    for (const auto& [id, choice] : choices) {
      if (std::ranges::count(open[id], choice.lowering) == 0) open[id].push_back(choice.lowering);
    }
  }
  return open;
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
