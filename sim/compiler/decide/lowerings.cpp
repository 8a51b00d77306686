#include "compiler/decide/lowerings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "compiler/steps/describe_conv.hpp"
#include "lowering/conv_rewrites.hpp"
#include "lowering/support.hpp"
#include "lowering/unread_pixels.hpp"

namespace stridesim::compiler {
namespace {

using graph::Graph;
using graph::Node;

/// `scratch` gains the values of the rewritten layer.
bool can_run(std::span<const Node> nodes, Lowering lowering, Graph& scratch,
             const isa::Hardware& hardware) {
  scratch.nodes.assign(nodes.begin(), nodes.end());
  try {
    lowering::rewrite_convs(scratch, hardware.window_limits(),
                            [&](const Node&) { return lowering; });
  } catch (const Error&) {
    return false;  // It makes a tensor past the limits.
  }
  return lowering::objections_to(scratch, hardware).empty();
}

/// The axes of a layer's Convs under a method. None if its own rewrite has nothing to do there, so
/// that it would only be another name for some other method.
std::optional<std::vector<graph::AxisRewrite>> own_axes(std::span<const Node> nodes,
                                                        const lowering::Method& method,
                                                        const WindowLimits& limits) {
  std::vector<graph::AxisRewrite> axes;
  bool is_own = !method.rewrite;
  for (const Node& node : nodes) {
    if (!lowering::needs_lowering(node, limits)) continue;
    const lowering::Chain chain =
        chain_of(method, std::get<graph::Conv>(node.primitive).windows, limits);
    axes.insert(axes.end(), chain.axes.begin(), chain.axes.end());
    is_own = is_own || std::ranges::count(chain.rewrites, method.rewrite->name) > 0;
  }
  return is_own ? std::optional(std::move(axes)) : std::nullopt;
}

/// Those that can run a layer, each in a way of its own. If none can, the first that tries.
std::vector<Lowering> distinct_lowerings(std::span<const Node> nodes, Graph& scratch,
                                         const isa::Hardware& hardware) {
  std::vector<std::pair<std::vector<graph::AxisRewrite>, bool>> ways;
  std::vector<Lowering> tried;
  std::vector<Lowering> open;
  for (const lowering::Method& method : lowering::kMethods) {
    const auto axes = own_axes(nodes, method, hardware.window_limits());
    if (!axes || !method.runs_on(hardware)) continue;
    const std::pair way(*axes, method.in_load);
    if (std::ranges::count(ways, way) > 0) continue;
    ways.push_back(way);
    tried.push_back(method.id);
    if (can_run(nodes, method.id, scratch, hardware)) open.push_back(method.id);
  }
  return open.empty() ? std::vector{tried.at(0)} : open;
}

/// Those that `auto` may give one layer.
std::vector<Lowering> open_lowerings(std::span<const Node> nodes, Graph& scratch,
                                     const isa::Hardware& hardware, const Pinned& pinned) {
  const int64_t source = nodes.front().source;
  const schedule::Layer* pin = pinned.layer(source);
  if (pin == nullptr) return distinct_lowerings(nodes, scratch, hardware);
  const Lowering wanted = pin->lowering.value();
  if (can_run(nodes, wanted, scratch, hardware)) return {wanted};
  pinned.refuse(source, Error("", fmt::format("this hardware cannot run it with the lowering {0}; "
                                              "`check --lowering {0}` says why",
                                              name_of(wanted))));
}

/// In the order of preference.
std::vector<StrideChoice> all_choices(const isa::Hardware& hardware) {
  std::vector<StrideChoice> choices;
  for (const lowering::Method& method : lowering::kMethods) {
    choices.push_back({method.id});
    if (method.id != Lowering::none || hardware.conv_large_stride != isa::LargeStride::skip)
      continue;
    choices.push_back({method.id, schedule::Fetch::rows});
    choices.push_back({method.id, schedule::Fetch::all});
  }
  return choices;
}

void check_pin(const Pinned& pinned, int64_t source, bool needs_lowering, Lowering asked) {
  const schedule::Layer* pin = pinned.layer(source);
  if (pin == nullptr) return;
  const auto refuse = [&](const std::string& reason) { pinned.refuse(source, Error("", reason)); };
  if (!needs_lowering && pin->lowering)
    refuse("it has a lowering, but no stride > kernel, and exceeds no limit of the engine");
  if (needs_lowering && !pin->lowering)
    refuse(
        "its stride exceeds its kernel, or it exceeds a limit of the engine, so it needs a "
        "lowering");
  if (pin->lowering && asked != Lowering::automatic && asked != pin->lowering) {
    refuse(fmt::format("its lowering is {}, but --lowering is {}", name_of(*pin->lowering),
                       name_of(asked)));
  }
}

}  // namespace

std::vector<StrideChoices> uniform_choices(const Graph& unlowered, const isa::Hardware& hardware,
                                           Lowering asked, const Pinned& pinned) {
  Graph scratch;
  std::map<int64_t, std::vector<Lowering>> open;
  for (const std::span<const Node> nodes : nodes_by_layer(unlowered)) {
    const int64_t source = nodes.front().source;
    const bool needs_lowering = std::ranges::any_of(nodes, [&](const Node& node) {
      return lowering::needs_lowering(node, hardware.window_limits());
    });
    check_pin(pinned, source, needs_lowering, asked);
    if (!needs_lowering) continue;
    if (asked == Lowering::automatic && open.empty()) scratch = unlowered;
    open[source] = asked == Lowering::automatic ? open_lowerings(nodes, scratch, hardware, pinned)
                                                : std::vector{asked};
  }
  std::vector<StrideChoices> uniform;
  for (const StrideChoice& choice : all_choices(hardware)) {
    StrideChoices choices;
    for (const auto& [source, lowerings] : open) {
      const bool can_take = std::ranges::count(lowerings, choice.lowering) > 0;
      choices[source] = can_take ? choice : StrideChoice{lowerings.front()};
    }
    if (std::ranges::count(uniform, choices) == 0) uniform.push_back(std::move(choices));
  }
  return uniform;
}

Outline with_fetches(Outline outline, const StrideChoices& choices) {
  for (OutlineLayer& layer : outline.layers) {
    const auto choice = choices.find(layer.source);
    if (choice == choices.end()) continue;
    for (Step& step : layer.steps) {
      const auto* conv = std::get_if<ConvWork>(&step.work);
      if (conv != nullptr &&
          std::ranges::count(fetches_of(conv->problem), choice->second.fetch) > 0)
        step.fetch = choice->second.fetch;
    }
  }
  return outline;
}

Graph with_lowerings(Graph unlowered, const StrideChoices& choices, const isa::Hardware& hardware) {
  lowering::rewrite_convs(unlowered, hardware.window_limits(),
                          [&](const Node& node) { return choices.at(node.source).lowering; });
  lowering::drop_unread_pixels(unlowered, hardware);
  verify(unlowered);
  return unlowered;
}

}  // namespace stridesim::compiler
