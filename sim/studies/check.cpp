#include "studies/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "compiler/fit.hpp"

namespace stridesim::studies {
namespace {

using graph::Graph;

/// A node with stride > kernel is native if the engine can run it as it is.
void set_lowerings(NodeSupport& node, const std::vector<Lowering>& open) {
  std::vector<std::string_view> rewrites;
  for (const Lowering lowering : open) {
    if (lowering != Lowering::none) rewrites.push_back(name_of(lowering));
  }
  const bool is_native = rewrites.size() < open.size();
  node.status = is_native ? Support::native : Support::rewritten;
  node.lowerings = open;
  node.notes.clear();
  if (rewrites.empty()) return;
  const std::string_view last = rewrites.back();
  rewrites.pop_back();
  node.notes.push_back(fmt::format("stride > kernel, {}lowered by {}{}{}",
                                   is_native ? "run as it is or " : "", joined(rewrites, ", "),
                                   rewrites.empty() ? "" : " or ", last));
}

NodeSupport fate_of(const Graph& lowered, const graph::SourceNode& source, bool has_nodes) {
  const auto fate = [&](Support status, std::string note) {
    return NodeSupport{source.name, source.op, status, {std::move(note)}};
  };
  if (source.folded_into) {
    return fate(Support::folded,
                fmt::format("into '{}'", lowered.sources[*source.folded_into].name));
  }
  if (!has_nodes) {
    return fate(Support::folded,
                source.is_constant ? "into a constant" : "into an alias of its input");
  }
  NodeSupport node{source.name, source.op};
  if (!source.lowering.empty()) set_lowerings(node, {parse_name<Lowering>(source.lowering)});
  return node;
}

std::vector<NodeSupport> fates_of(const Graph& lowered) {
  std::vector<bool> has_nodes(lowered.sources.size());
  for (const graph::Node& node : lowered.nodes) has_nodes[node.source] = true;
  std::vector<NodeSupport> fates;
  for (std::size_t i = 0; i < has_nodes.size(); ++i) {
    fates.push_back(fate_of(lowered, lowered.sources[i], has_nodes[i]));
  }
  return fates;
}

void mark(NodeSupport& node, Support status, std::string note) {
  if (node.status != status) node.notes.clear();
  node.status = status;
  node.notes.push_back(std::move(note));
  node.lowerings.clear();
}

/// The sources with stride > kernel that the hardware can run under `lowering`.
std::set<int64_t> takers_of(Lowering lowering, const Graph& source, const Target& target) {
  std::set<int64_t> takers;
  try {
    const compiler::Attempt attempt =
        compiler::try_lower(source, target.hardware, lowering, target.precision);
    for (int64_t id = 0; id < std::ssize(attempt.graph.sources); ++id) {
      if (!attempt.graph.sources[id].lowering.empty()) takers.insert(id);
    }
    for (const lowering::Objection& objection : attempt.objections) takers.erase(objection.source);
  } catch (const Error&) {
    return {};  // It makes a tensor past the limits.
  }
  return takers;
}

/// Only a search can tell which lowering `auto` takes, so each node lists those that are open.
void list_open_lowerings(std::vector<NodeSupport>& nodes, const Graph& source,
                         const Target& target) {
  if (std::ranges::all_of(nodes, [](const NodeSupport& node) { return node.lowerings.empty(); }))
    return;
  std::map<int64_t, std::vector<Lowering>> open;
  for (const lowering::Method& method : lowering::kMethods) {
    if (!method.runs_on(target.hardware)) continue;
    for (const int64_t id : takers_of(method.id, source, target)) open[id].push_back(method.id);
  }
  for (const auto& [id, lowerings] : open) {
    if (!nodes[id].lowerings.empty()) set_lowerings(nodes[id], lowerings);
  }
}

void add_misfits(SupportCheck& check, const Graph& lowered, const isa::Hardware& hardware) {
  const compiler::Misfits misfits = compiler::misfits_of(lowered, hardware);
  for (const compiler::NodeRefusal& misfit : misfits.nodes)
    mark(check.nodes[misfit.source], Support::unsupported, misfit.cause.what());
  if (misfits.whole) check.problems.emplace_back(misfits.whole->what());
}

void check_with_pins(SupportCheck& check, const Graph& source, const Graph& lowered,
                     Target target) {
  target.warn = nullptr;
  try {
    check.nodes = fates_of(build(source, target).lowered);
  } catch (const Error& refusal) {
    add_misfits(check, lowered, target.hardware);
    if (check.runs()) check.problems.emplace_back(refusal.what());  // The pins are at fault.
  }
}

}  // namespace

int64_t SupportCheck::count(Support status) const {
  return std::ranges::count(nodes, status, &NodeSupport::status);
}

SupportCheck check_support(const graph::Draft& draft, const Target& target) {
  const compiler::Attempt attempt =
      compiler::try_lower(draft.graph, target.hardware, target.lowering, target.precision);
  SupportCheck check{.workload = draft.graph.origin, .nodes = fates_of(attempt.graph)};
  if (target.lowering == Lowering::automatic) list_open_lowerings(check.nodes, draft.graph, target);
  for (const int64_t source : draft.unchecked) {
    mark(check.nodes[source], Support::unchecked, "it depends on something unsupported");
  }
  for (const graph::Problem& problem : draft.problems) {
    if (problem.source) {
      mark(check.nodes[*problem.source], Support::unsupported, problem.reason);
    } else {
      check.problems.push_back(problem.reason);
    }
  }
  for (const lowering::Objection& objection : attempt.objections) {
    mark(check.nodes[objection.source], Support::unsupported, objection.reason);
  }
  if (std::string advice = cut_advice(draft); !advice.empty())
    check.problems.push_back(std::move(advice));
  if (!check.runs()) return check;
  pass_on_warnings(draft.graph, attempt.graph, target);
  if (target.pins) {
    check_with_pins(check, draft.graph, attempt.graph, target);
  } else {
    add_misfits(check, attempt.graph, target.hardware);
  }
  return check;
}

}  // namespace stridesim::studies
