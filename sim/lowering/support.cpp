#include "lowering/support.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "lowering/conv_rewrites.hpp"

namespace stridesim::lowering {
namespace {

std::vector<Objection> missing_abilities(const graph::Graph& graph, const graph::Node& node,
                                         const isa::Hardware& hardware) {
  std::vector<Objection> found;
  const ElementType type = graph.values[node.inputs[0]].type;
  const bool is_conv = std::holds_alternative<graph::Conv>(node.primitive);
  if (type == ElementType::fp64 || (is_conv && !hardware.multiplies(type))) {
    found.push_back(
        {node.source, Grounds::hardware("conv.types"),
         fmt::format("it computes in {}, which conv.types does not list; use another --precision",
                     name_of(type))});
  }
  const auto require = [&](const Need& need, RefusalKind kind) {
    if (need.is_met(hardware)) return;
    found.push_back({node.source, {kind, std::string(need.key)}, std::string(need.refusal)});
  };
  const auto* method =
      std::ranges::find(kMethods, graph.sources[node.source].lowering, &Method::name);
  const bool had_large_stride =
      std::ranges::any_of(graph.sources[node.source].windows, &Window::has_large_stride);
  if (method != kMethods.end() && method->need && had_large_stride)
    require(*method->need, RefusalKind::hardware);
  if (!is_conv) return found;
  const std::vector<Window> windows = std::get<graph::Conv>(node.primitive).engine_windows();
  if (std::ranges::any_of(windows, &Window::has_large_stride))
    require(kNativeStrides, RefusalKind::lowering);
  for (const isa::WindowLimit& limit : isa::kWindowLimits) {
    const auto broken = std::ranges::find_if(
        windows, [&](const Window& window) { return limit.is_broken_by(window, hardware); });
    if (broken == windows.end()) continue;
    found.push_back(
        {node.source,
         {RefusalKind::lowering, std::string(limit.key)},
         fmt::format("its {} is {}, but {} is {}; choose another --lowering", limit.figure,
                     (*broken).*limit.value, limit.key, (hardware.*limit.most).value_or(0))});
  }
  return found;
}

}  // namespace

std::vector<Objection> objections_to(const graph::Graph& lowered, const isa::Hardware& hardware,
                                     std::vector<Objection> found) {
  std::set<std::pair<int64_t, std::string>> known;
  for (const Objection& objection : found) known.emplace(objection.source, objection.grounds.key);
  const auto add = [&](const std::vector<Objection>& objections) {
    for (const Objection& objection : objections) {
      if (known.emplace(objection.source, objection.grounds.key).second) found.push_back(objection);
    }
  };
  add(limits_broken_by_lowering(lowered, hardware));
  for (const graph::Node& node : lowered.nodes) add(missing_abilities(lowered, node, hardware));
  std::ranges::stable_sort(found, {}, &Objection::source);
  return found;
}

void require_none(const std::vector<Objection>& objections, const graph::Graph& graph) {
  std::string lines;
  for (const Objection& objection : objections) {
    lines += fmt::format("\n  {}: {}", graph.describe_source(objection.source), objection.reason);
  }
  if (objections.empty()) return;
  throw Error("", "this hardware cannot run it:" + lines, objections.front().grounds);
}

void require_support(const graph::Graph& lowered, const isa::Hardware& hardware) {
  require_none(objections_to(lowered, hardware), lowered);
}

}  // namespace stridesim::lowering
