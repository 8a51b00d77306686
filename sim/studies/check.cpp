#include "studies/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/error.hpp"
#include "base/text.hpp"
#include "compiler/fit.hpp"
#include "lowering/chain.hpp"

namespace stridesim::studies {
namespace {

using graph::Graph;

std::vector<BrokenLimit> limits_broken_by(const std::vector<Window>& windows,
                                          const isa::Hardware& hardware) {
  std::vector<BrokenLimit> broken;
  for (const isa::WindowLimit& limit : isa::kWindowLimits) {
    const Window largest = std::ranges::max(windows, {}, limit.value);
    if (limit.is_broken_by(largest, hardware))
      broken.push_back({limit, largest.*limit.value, (hardware.*limit.most).value_or(0)});
  }
  return broken;
}

/// Its name, and its chain unless that is just its own rewrite.
std::string chain_text(const OpenLowering& open) {
  const lowering::Method& method = *lowering::find_method(open.lowering);
  const bool starts_with_own =
      method.rewrite && !open.rewrites.empty() && open.rewrites.front() == method.rewrite->name;
  const auto others = std::span(open.rewrites).subspan(starts_with_own ? 1 : 0);
  if (others.empty()) return std::string(method.name);
  return fmt::format("{} ({} {})", method.name, starts_with_own ? "then" : "as",
                     joined(others, ", then "));
}

/// Why it needs a lowering, and how each runs it. Limits take a note of their own.
std::vector<std::string> lowering_notes(const NodeSupport& node, bool has_large_stride) {
  std::vector<std::string> ways;
  for (const OpenLowering& open : node.lowerings) {
    if (open.lowering != Lowering::none) ways.push_back(chain_text(open));
  }
  if (ways.empty()) return {};
  const std::string last = ways.back();
  ways.pop_back();
  const std::string how =
      fmt::format("{}lowered by {}{}{}", node.status == Support::native ? "run as it is or " : "",
                  joined(ways, ", "), ways.empty() ? "" : " or ", last);
  if (node.broken_limits.empty()) return {"stride > kernel, " + how};
  std::vector<std::string> causes;
  if (has_large_stride) causes.emplace_back("stride > kernel");
  for (const auto& [limit, value, most] : node.broken_limits)
    causes.push_back(fmt::format("{} {} > {}", limit.figure, value, limit.key));
  return {joined(causes, ", "), how};
}

/// A node that needs a lowering is native if the engine can run it as it is.
void set_lowerings(NodeSupport& node, const std::vector<Window>& windows,
                   const std::vector<Lowering>& open, const isa::Hardware& hardware) {
  node.status = std::ranges::count(open, Lowering::none) > 0 ? Support::native : Support::rewritten;
  node.broken_limits = limits_broken_by(windows, hardware);
  node.lowerings.clear();
  for (const Lowering id : open) {
    node.lowerings.push_back(
        {id, chain_of(*lowering::find_method(id), windows, hardware.window_limits()).rewrites});
  }
  node.notes = lowering_notes(node, std::ranges::any_of(windows, &Window::has_large_stride));
}

NodeSupport fate_of(const Graph& lowered, const graph::SourceNode& source, bool has_nodes,
                    const isa::Hardware& hardware) {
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
  if (!source.lowering.empty())
    set_lowerings(node, source.windows, {parse_name<Lowering>(source.lowering)}, hardware);
  return node;
}

std::vector<NodeSupport> fates_of(const Graph& lowered, const isa::Hardware& hardware) {
  std::vector<bool> has_nodes(lowered.sources.size());
  for (const graph::Node& node : lowered.nodes) has_nodes[node.source] = true;
  std::vector<NodeSupport> fates;
  for (std::size_t i = 0; i < has_nodes.size(); ++i) {
    fates.push_back(fate_of(lowered, lowered.sources[i], has_nodes[i], hardware));
  }
  return fates;
}

void mark(NodeSupport& node, Support status, std::string note) {
  if (node.status != status) node.notes.clear();
  node.status = status;
  node.notes.push_back(std::move(note));
  node.lowerings.clear();
}

/// Only a search can tell which lowering `auto` takes, so each node lists those that are open.
void list_open_lowerings(std::vector<NodeSupport>& nodes, const Graph& source, const Graph& lowered,
                         const Target& target) {
  if (std::ranges::all_of(nodes, [](const NodeSupport& node) { return node.lowerings.empty(); }))
    return;
  for (const auto& [id, open] :
       compiler::lowerings_open_to_auto(source, target.hardware, target.precision)) {
    if (!nodes[id].lowerings.empty())
      set_lowerings(nodes[id], lowered.sources[id].windows, open, target.hardware);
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
    check.nodes = fates_of(build(source, target).lowered, target.hardware);
  } catch (const Error& refusal) {
    if (refusal.grounds().kind == RefusalKind::host) throw;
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
  SupportCheck check{.workload = draft.graph.origin,
                     .nodes = fates_of(attempt.graph, target.hardware)};
  if (target.lowering == Lowering::automatic)
    list_open_lowerings(check.nodes, draft.graph, attempt.graph, target);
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
