#include "compiler/steps/outline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "compiler/steps/node_steps.hpp"
#include "compiler/steps/stacks.hpp"

namespace stridesim::compiler {
namespace {

void note_reads(Step& step, std::vector<Storage>& storages) {
  for_each_view(step.work, [&](const View& view) {
    Storage& storage = storages[view.storage];
    storage.last_use = std::max(storage.last_use, step.time);
  });
  for_each_input(step.work, [&](const View& view) { step.reads.push_back(view.storage); });
  Storage& result = storages[step.result];
  result.first_write = std::min(result.first_write, step.time);
  result.last_write = std::max(result.last_write, step.time);
  step.continues = step.time > result.first_write;
  std::ranges::sort(step.reads);
  step.reads.erase(std::unique(step.reads.begin(), step.reads.end()), step.reads.end());
}

void note_frees(Step& step, const std::vector<Storage>& storages) {
  if (storages[step.result].last_use == step.time) step.frees.push_back(step.result);
  for (const StorageId id : step.reads) {
    if (id != step.result && storages[id].last_use == step.time) step.frees.push_back(id);
  }
}

void note_overwrite(Step& step, const std::vector<Storage>& storages) {
  const auto* conv = std::get_if<ConvWork>(&step.work);
  if (conv == nullptr || !conv->problem.residual || !storages[step.result].may_keep) return;
  const View residual = conv->problem.residual->placed({isa::Space::sram});
  const View output = conv->problem.output.placed({isa::Space::sram});
  int64_t uses = 0;
  for_each_view(step.work, [&](const View& view) { uses += view.storage == residual.storage; });
  const bool lie_alike =
      storages[residual.storage].bytes == output.bytes() &&
      storages[step.result].bytes == output.bytes() && residual.shape == output.shape &&
      residual.operand(pixels_then_channels()) == output.operand(pixels_then_channels());
  if (uses == 1 && lie_alike && std::ranges::count(step.frees, residual.storage) > 0) {
    step.may_overwrite = residual.storage;
  }
}

/// Leaves out what a lowering may replace, so that every variant finds the same.
void note_companion(const Step& step, bool is_rewritten, std::vector<Storage>& storages) {
  Storage& result = storages[step.result];
  const auto* conv = std::get_if<ConvWork>(&step.work);
  for_each_view(step.work, [&](const View& view) {
    const bool may_change = is_rewritten && (conv == nullptr || &view == &conv->problem.input);
    if (view.storage < step.result && storages[view.storage].source_bytes == result.bytes &&
        !may_change) {
      result.in_step_with = view.storage;
    }
  });
}

void note_lifetimes(Outline& outline) {
  int64_t time = 0;
  for (OutlineLayer& layer : outline.layers) {
    for (Step& step : layer.steps) {
      step.time = time++;
      note_reads(step, outline.storages);
    }
  }
  for (OutlineLayer& layer : outline.layers) {
    for (Step& step : layer.steps) {
      note_frees(step, outline.storages);
      note_companion(step, layer.lowering.has_value(), outline.storages);
      note_overwrite(step, outline.storages);
    }
  }
}

std::optional<Lowering> lowering_of(const graph::SourceNode& source) {
  if (source.lowering.empty()) return std::nullopt;
  return parse_name<Lowering>(source.lowering);
}

// A tensor is still in the cache if less than the cache's size has been touched since it was
// written. What is written reaches the DRAM in the end, unless the whole network fits.
void note_cache_hits(Outline& outline, const isa::Hardware& hardware) {
  if (!hardware.has_cache()) return;
  int64_t all_bytes = 0;
  for (const Storage& storage : outline.storages) all_bytes += storage.bytes;
  std::vector<int64_t> touched_before{0};  // By time.
  for (OutlineLayer& layer : outline.layers) {
    for (Step& step : layer.steps) {
      int64_t touched = touched_before.back() + outline.storages[step.result].bytes;
      for (const StorageId id : step.reads) {
        if (outline.storages[id].first_write != step.time - 1)
          touched += outline.storages[id].bytes;
      }
      touched_before.push_back(touched);
      update_views(step.work, [&](View& view) {
        const Storage& storage = outline.storages[view.storage];
        const bool hits = view.storage == step.result
                              ? all_bytes <= hardware.system_cache_bytes
                              : storage.may_keep && touched - touched_before[storage.first_write] <=
                                                        hardware.system_cache_bytes;
        view.dram_share = hits ? 0 : 1;
      });
    }
  }
}

}  // namespace

Outline outline_of(const graph::Graph& graph, const isa::Hardware& hardware,
                   const std::set<int64_t>& grouped) {
  Outline outline;
  Tensors tensors(graph, hardware, outline);
  std::vector<std::string> names = layer_names(graph);
  for (const std::span<const graph::Node> nodes : nodes_by_layer(graph)) {
    const int64_t source = nodes.front().source;
    outline.layers.push_back(
        {source, std::move(names[source]), lowering_of(graph.sources[source]),
         steps_of(nodes, graph, hardware, tensors, !grouped.contains(source))});
  }
  for (const graph::Terminal& output : graph.outputs) {
    const StorageId storage = tensors.of(output.value).storage;
    outline.storages[storage].may_keep = false;
  }
  arrange_chains(outline);
  note_lifetimes(outline);
  note_cache_hits(outline, hardware);
  return outline;
}

std::vector<std::span<const graph::Node>> nodes_by_layer(const graph::Graph& graph) {
  std::vector<std::span<const graph::Node>> layers;
  for (auto first = graph.nodes.begin(); first != graph.nodes.end();) {
    const auto last = std::find_if(first, graph.nodes.end(), [&](const graph::Node& node) {
      return node.source != first->source;
    });
    layers.emplace_back(first, last);
    first = last;
  }
  return layers;
}

std::vector<std::string> layer_names(const graph::Graph& graph) {
  std::unordered_map<std::string, int64_t> seen;
  std::vector<std::string> names;
  for (const graph::SourceNode& source : graph.sources) {
    std::string name = source.name;
    while (++seen[name] > 1) name = fmt::format("{}#{}", name, seen[name]);
    names.push_back(std::move(name));
  }
  return names;
}

}  // namespace stridesim::compiler
