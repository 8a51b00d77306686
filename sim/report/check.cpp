#include "report/check.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <span>

#include "base/text.hpp"
#include "report/json.hpp"
#include "report/layout.hpp"
#include "runner/result_json.hpp"

namespace stridesim::report {
namespace {

using Json = nlohmann::ordered_json;
using studies::NodeSupport;
using studies::Support;

constexpr int64_t kNodeWidth = 44;
constexpr int64_t kNodeOperatorWidth = 24;

std::string verdict(const studies::SupportCheck& check) {
  std::vector<std::string> counts;
  for (const Support status : all_of<Support>()) {
    const int64_t count = check.count(status);
    if (count > 0) counts.push_back(fmt::format("{} {}", grouped(count), name_of(status)));
  }
  return fmt::format("{} {} on this hardware. Nodes: {}.", check.workload,
                     check.runs() ? "runs" : "does not run",
                     counts.empty() ? "none" : joined(counts, ", "));
}

Json node_json(const NodeSupport& node) {
  Json json = {
      {"name", node.name},         {"op", node.op},           {"status", name_of(node.status)},
      {"notes", node.notes},       {"limits", Json::array()}, {"lowerings", Json::array()},
      {"rewrites", Json::object()}};
  for (const auto& [limit, value, most] : node.broken_limits)
    json["limits"].push_back({{"key", limit.key}, {"value", value}, {"limit", most}});
  for (const auto& [lowering, rewrites] : node.lowerings) {
    json["lowerings"].push_back(name_of(lowering));
    json["rewrites"][std::string(name_of(lowering))] = rewrites;
  }
  return json;
}

}  // namespace

std::string terminal_text(const studies::SupportCheck& check) {
  Table table(/*text_columns=*/4);
  table.add({"Node", "Op", "Status", ""});
  for (const NodeSupport& node : check.nodes) {
    const bool has_reasons = node.status == Support::unsupported;
    const std::string note = has_reasons || node.notes.empty() ? "" : node.notes.front();
    table.add({node.name, fitted(node.op, kNodeOperatorWidth), std::string(name_of(node.status)),
               printable(note)});
    for (const std::string& more : std::span(node.notes).subspan(note.empty() ? 0 : 1))
      table.add({"  - " + printable(more)});
  }
  table.fit_names(kNodeWidth);
  std::string text = table.text() + '\n';
  for (const std::string& problem : check.problems) text += paragraph(problem);
  return text + paragraph(verdict(check));
}

std::string json_text(const studies::SupportCheck& check) {
  Json json = {
      {"schema", runner::kResultSchema}, {"workload", check.workload}, {"runs", check.runs()}};
  json["problems"] = check.problems;
  Json& nodes = json["nodes"] = Json::array();
  for (const NodeSupport& node : check.nodes) nodes.push_back(node_json(node));
  return dumped(json);
}

std::string refusal_text(const studies::SupportCheck& check) {
  std::string text = check.workload + ": it cannot run:";
  for (const std::string& problem : check.problems) text += "\n  " + printable(problem);
  for (const NodeSupport& node : check.nodes) {
    if (node.status != Support::unsupported) continue;
    for (const std::string& reason : node.notes) {
      text += "\n  " + printable(fmt::format("node '{}' ({}): {}", node.name, node.op, reason));
    }
  }
  return text;
}

}  // namespace stridesim::report
