#include "report/lowered_model.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <map>
#include <set>

#include "base/text.hpp"
#include "report/json.hpp"
#include "report/layout.hpp"
#include "runner/result_json.hpp"

namespace stridesim::report {
namespace {

using Json = nlohmann::ordered_json;

Shape each(const std::vector<Window>& windows, int64_t Window::*field) {
  Shape values;
  for (const Window& window : windows) values.push_back(window.*field);
  return values;
}

Json windows_json(const std::vector<Window>& windows) {
  return {{"kernel", each(windows, &Window::kernel)},
          {"stride", each(windows, &Window::stride)},
          {"dilation", each(windows, &Window::dilation)}};
}

bool has_limits(const studies::LoweredModel& model) { return model.limits != WindowLimits{}; }

/// With limits, the rows stand under headings that say what they broke and how they were rewritten.
std::string rewritten_table(const studies::LoweredModel& model) {
  const bool limited = has_limits(model);
  std::map<std::string, std::vector<std::vector<std::string>>> rows;
  for (const studies::RewrittenConv& conv : model.convs) {
    const std::string heading =
        fmt::format("{}: by {}", joined(conv.breaks, ", "), joined(conv.rewrites, ", then "));
    std::vector row{conv.name};
    for (const auto* windows : {&conv.before, &conv.after}) {
      row.push_back(describe(each(*windows, &Window::kernel)));
      row.push_back(describe(each(*windows, &Window::stride)));
      if (limited) row.push_back(describe(each(*windows, &Window::dilation)));
    }
    rows[limited ? heading : ""].push_back(row);
  }
  Table table(1);
  if (limited) {
    table.add({"Node", "Kernel", "Stride", "Dilation", "New kernel", "New stride", "New dilation"});
  } else {
    table.add({"Node", "Kernel", "Stride", "New kernel", "New stride"});
  }
  for (const auto& [heading, group] : rows) {
    if (limited) table.add({heading});
    for (const auto& row : group) table.add(row);
  }
  table.fit_names(limited ? 36 : 50);
  return table.text();
}

std::string outcome_text(const studies::LoweredModel& model) {
  if (!model.convs.empty()) {
    return fmt::format(": {} rewritten{}, {} added",
                       counted(std::ssize(model.convs), "convolution"),
                       has_limits(model) ? "" : fmt::format(" by {}", name_of(model.lowering)),
                       counted(model.added_nodes, "node"));
  }
  if (!model.unchecked.empty()) return " unchanged";
  return fmt::format(" unchanged: no convolution has stride > kernel{}",
                     has_limits(model) ? " or breaks a conv.max_* limit" : "");
}

/// Names the first node of each operator.
std::string unchecked_text(const studies::LoweredModel& model) {
  const std::vector<studies::UncheckedNode>& nodes = model.unchecked;
  if (nodes.empty()) return "";
  std::set<std::string> ops;
  std::vector<std::string> firsts;
  for (const studies::UncheckedNode& node : nodes) {
    if (ops.insert(node.op).second)
      firsts.push_back(printable(fmt::format("'{}' ({})", node.name, node.op)));
  }
  return paragraph(
      fmt::format("{} could not be {}: {}{}.", counted(std::ssize(nodes), "node"),
                  has_limits(model) ? "checked, and may break the engine's limits"
                                    : "read, and may hide a convolution with stride > kernel",
                  joined(firsts, ", "),
                  firsts.size() < nodes.size() ? ", and others of the same operators" : ""));
}

}  // namespace

std::string terminal_text(const studies::LoweredModel& model) {
  std::string text = model.convs.empty() ? "" : rewritten_table(model) + "\n";
  text += paragraph("Wrote " + model.output + outcome_text(model) + ".") + unchecked_text(model);
  if (model.data_files.empty()) return text;
  return text + paragraph("Its external data is in " +
                          counted(std::ssize(model.data_files), "file") + " beside it.");
}

std::string json_text(const studies::LoweredModel& model) {
  Json rewritten = Json::array();
  for (const studies::RewrittenConv& conv : model.convs) {
    rewritten.push_back({{"name", conv.name},
                         {"op", conv.op},
                         {"breaks", conv.breaks},
                         {"rewrites", conv.rewrites},
                         {"before", windows_json(conv.before)},
                         {"after", windows_json(conv.after)}});
  }
  Json unchecked = Json::array();
  for (const studies::UncheckedNode& node : model.unchecked) {
    unchecked.push_back({{"name", node.name}, {"op", node.op}});
  }
  const Json json = {{"schema", runner::kResultSchema}, {"workload", model.source},
                     {"output", model.output},          {"lowering", name_of(model.lowering)},
                     {"rewritten", rewritten},          {"added_nodes", model.added_nodes},
                     {"data_files", model.data_files},  {"unchecked", unchecked}};
  return dumped(json);
}

}  // namespace stridesim::report
