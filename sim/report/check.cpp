#include "report/check.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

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

}  // namespace

std::string terminal_text(const studies::SupportCheck& check) {
  Table table(/*text_columns=*/4);
  table.add({"Node", "Op", "Status", ""});
  for (const NodeSupport& node : check.nodes) {
    const bool has_reasons = node.status == Support::unsupported;
    const std::string note = has_reasons || node.notes.empty() ? "" : node.notes.front();
    table.add({fitted(node.name, kNodeWidth), fitted(node.op, kNodeOperatorWidth),
               std::string(name_of(node.status)), printable(note)});
    if (!has_reasons) continue;
    for (const std::string& reason : node.notes) table.add({"  - " + printable(reason)});
  }
  std::string text = table.text() + '\n';
  for (const std::string& problem : check.problems) text += paragraph(problem);
  return text + paragraph(verdict(check));
}

std::string json_text(const studies::SupportCheck& check) {
  Json json = {
      {"schema", runner::kResultSchema}, {"workload", check.workload}, {"runs", check.runs()}};
  json["problems"] = check.problems;
  Json& nodes = json["nodes"] = Json::array();
  for (const NodeSupport& node : check.nodes) {
    nodes.push_back({{"name", node.name},
                     {"op", node.op},
                     {"status", name_of(node.status)},
                     {"notes", node.notes},
                     {"lowerings", Json::array()}});
    for (const Lowering lowering : node.lowerings)
      nodes.back()["lowerings"].push_back(name_of(lowering));
  }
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
