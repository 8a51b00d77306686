// In version 1 a Resize had a copy and a map for each tap of each axis, and a quantised Relu or
// Clip after an element-wise step had a map of its own. A Concat copied the input that it appends
// to. Any other layer may have changed with them, before or after: in the pixels that it makes, in
// its layouts, or in the SRAM left to it.

#include "formats/migrations/schedule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "base/text.hpp"

namespace stridesim::formats::migrations {
namespace {

using schedule::Group;
using schedule::Layer;

/// The layers of a network that have other steps now, by name.
struct ChangedLayers {
  std::map<std::string, std::size_t> resizes;  ///< The number of steps that each has today.
  std::map<std::string, std::string> folded;   ///< The layer that does the work of each.
  std::set<std::string> all;
  std::set<std::string> same_size;  ///< The first layers, which need the SRAM that they needed.
  bool appends = false;             ///< Some Concat begins with an input of the network.
};

bool lies_in(const Group& group, const std::set<std::string>& names) {
  return std::ranges::all_of(group.layers,
                             [&](const Layer& layer) { return names.contains(layer.name); });
}

/// Whether a Resize may leave pixels unread, which the layers before it then need not make.
bool skips_pixels(const graph::Graph& graph) {
  std::set<int64_t> slicing;
  for (const graph::Node& node : graph.nodes) {
    if (std::holds_alternative<graph::Slice>(node.primitive)) slicing.insert(node.source);
    const auto* resample = std::get_if<graph::Resample>(&node.primitive);
    if (resample == nullptr) continue;
    const auto shrinks = [](const auto& filter) { return filter->outputs() <= filter->length; };
    if (slicing.contains(node.source) || std::ranges::any_of(resample->filters, shrinks))
      return true;
  }
  return false;
}

ChangedLayers changes_in(const graph::Graph& graph, const std::vector<std::string>& names) {
  ChangedLayers changed{.all = {names.begin(), names.end()}};
  std::set<int64_t> clamping;
  for (const graph::Node& node : graph.nodes) {
    const std::string& name = names[node.source];
    if (std::holds_alternative<graph::Concat>(node.primitive) &&
        std::ranges::count(graph.inputs, node.inputs[0], &graph::Terminal::value) > 0)
      changed.appends = true;
    const auto* step = std::get_if<graph::Elementwise>(&node.primitive);
    if (step != nullptr && step->clamp != Clamp{}) clamping.insert(node.source);
    if (std::holds_alternative<graph::Resample>(node.primitive) || changed.resizes.contains(name))
      ++changed.resizes[name];
    if (clamping.empty() && changed.resizes.empty()) changed.same_size.insert(name);
  }
  if (skips_pixels(graph)) changed.same_size.clear();
  for (std::size_t id = 0; id < names.size(); ++id) {
    const std::optional<int64_t> into = graph.sources[id].folded_into;
    if (into && clamping.contains(*into)) changed.folded[names[id]] = names[*into];
  }
  return changed;
}

class ScheduleUpgrade {
 public:
  ScheduleUpgrade(schedule::Pins& pins, ChangedLayers changed)
      : pins_(pins), groups_(pins.schedule.groups), changed_(std::move(changed)) {}

  std::vector<std::string> run(const CompilerQueries& compiler) && {
    merge_clamps();
    for (Group& group : groups_) replace_resizes(group);
    std::erase_if(groups_, [](const Group& group) { return group.layers.empty(); });
    const bool has_changed =
        !changed_.resizes.empty() || !changed_.folded.empty() || changed_.appends;
    if (has_changed && compiler.refusal(pins_)) release_misfits(compiler);
    return std::move(warnings_);
  }

 private:
  void warn(const Layer& layer, const std::string& news) {
    warnings_.push_back(
        fmt::format("{}: layer '{}' {}", pins_.origin, printable(layer.name), news));
  }

  /// The layer that takes a clamp in puts its result where the clamp did, if it can reach that.
  void merge_clamps() {
    std::map<std::string, std::pair<const Group*, schedule::Step*>> last_steps;
    for (Group& group : groups_) {
      for (Layer& layer : group.layers) {
        if (!layer.steps.empty()) last_steps[layer.name] = {&group, &layer.steps.back()};
      }
    }
    for (const auto& [name, into] : changed_.folded) {
      if (!last_steps.contains(name) || !last_steps.contains(into)) continue;
      const auto [group, clamp] = last_steps[name];
      if (clamp->result != schedule::Home::stripes || group == last_steps[into].first)
        last_steps[into].second->result = clamp->result;
    }
    for (Group& group : groups_) {
      std::erase_if(group.layers, [&](const Layer& layer) {
        const auto into = changed_.folded.find(layer.name);
        if (into == changed_.folded.end()) return false;
        warn(layer, fmt::format("is now folded into '{}', so its step is left out",
                                printable(into->second)));
        return true;
      });
    }
  }

  /// A group is pinned only as a whole, so a Resize in one must be given steps.
  void replace_resizes(Group& group) {
    for (Layer& layer : group.layers) {
      const auto count = changed_.resizes.find(layer.name);
      std::vector<schedule::Step>& steps = layer.steps;
      if (count == changed_.resizes.end() || steps.size() < count->second ||
          steps.front().kind == schedule::StepKind::resample ||
          steps[steps.size() - count->second].kind == schedule::StepKind::conv)
        continue;
      if (group.layers.size() == 1) {
        warn(layer, "is left to the compiler, since a Resize now has other steps");
        return group.layers.clear();
      }
      steps.erase(steps.begin(), steps.end() - static_cast<std::ptrdiff_t>(count->second));
      steps.front().kind = schedule::StepKind::resample;
      warn(layer, "now has one resample step in place of its copies and maps");
    }
  }

  /// The pins, with only the lowerings of the groups that are released.
  schedule::Pins without(const std::set<const Group*>& released) const {
    schedule::Pins rest{pins_.origin, {}, pins_.version};
    for (const Group& group : groups_) {
      if (!released.contains(&group)) rest.schedule.groups.push_back(group);
      for (const Layer& layer : group.layers) {
        if (released.contains(&group) && layer.lowering)
          rest.schedule.groups.push_back({{{layer.name, layer.lowering}}});
      }
    }
    return rest;
  }

  std::set<const Group*> groups_outside(const std::set<std::string>& names) const {
    std::set<const Group*> outside;
    for (const Group& group : groups_) {
      if (!lies_in(group, names)) outside.insert(&group);
    }
    return outside;
  }

  /// Whether a pin that no change can have enlarged is itself refused for want of SRAM.
  bool needs_larger_sram(const CompilerQueries& compiler) const {
    const std::optional<Error> error =
        compiler.refusal(without(groups_outside(changed_.same_size)));
    if (!error || error->grounds() != Grounds::hardware("sram.bytes")) return false;
    const std::string_view text = error->what();
    return std::ranges::any_of(changed_.same_size, [&](const std::string& name) {
      return text.find(fmt::format("layer '{}'", name)) != std::string_view::npos;
    });
  }

  /// Releases every group, and then takes back each one that still fits. A schedule for another
  /// network or a larger SRAM stays as it is, for the compiler to refuse.
  void release_misfits(const CompilerQueries& compiler) {
    if (!groups_outside(changed_.all).empty()) return;
    std::set<const Group*> released = groups_outside({});
    if (needs_larger_sram(compiler) || compiler.refusal(without(released))) return;
    take_back(groups_, released, compiler);
    pins_ = without(released);
  }

  /// By halves, since each question costs a search and most groups fit.
  void take_back(std::span<const Group> groups, std::set<const Group*>& released,
                 const CompilerQueries& compiler) {
    for (const Group& group : groups) released.erase(&group);
    if (!compiler.refusal(without(released))) return;
    for (const Group& group : groups) released.insert(&group);
    if (groups.size() > 1) {
      take_back(groups.first(groups.size() / 2), released, compiler);
      return take_back(groups.subspan(groups.size() / 2), released, compiler);
    }
    for (const Layer& layer : groups.front().layers)
      warn(layer, "is left to the compiler, since its pin does not suit the network's new steps");
  }

  schedule::Pins& pins_;
  std::vector<Group>& groups_;
  ChangedLayers changed_;
  std::vector<std::string> warnings_;
};

}  // namespace

std::vector<std::string> upgrade_schedule(schedule::Pins& pins, const CompilerQueries& compiler) {
  if (pins.version != 1) return {};
  pins.version = 2;
  const graph::Graph graph = compiler.lowered();
  return ScheduleUpgrade(pins, changes_in(graph, compiler.layer_names(graph))).run(compiler);
}

}  // namespace stridesim::formats::migrations
