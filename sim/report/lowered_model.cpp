#include "report/lowered_model.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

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
  return {{"kernel", each(windows, &Window::kernel)}, {"stride", each(windows, &Window::stride)}};
}

/// Names the first node of each unknown operator.
std::string unchecked_text(const std::vector<studies::UncheckedNode>& nodes) {
  if (nodes.empty()) return "";
  std::set<std::string> ops;
  std::vector<std::string> firsts;
  for (const studies::UncheckedNode& node : nodes) {
    if (ops.insert(node.op).second)
      firsts.push_back(printable(fmt::format("'{}' ({})", node.name, node.op)));
  }
  return paragraph(
      fmt::format("{} could not be read, and may hide a convolution with stride > kernel: {}{}.",
                  counted(std::ssize(nodes), "node"), joined(firsts, ", "),
                  firsts.size() < nodes.size() ? ", and others of the same operators" : ""));
}

}  // namespace

std::string terminal_text(const studies::LoweredModel& model) {
  constexpr int64_t kNameWidth = 50;
  std::string text;
  if (model.convs.empty()) {
    text = paragraph("Wrote " + model.output +
                     (model.unchecked.empty() ? " unchanged: no convolution has stride > kernel."
                                              : " unchanged."));
  } else {
    Table table(1);
    table.add({"Node", "Kernel", "Stride", "New kernel", "New stride"});
    for (const studies::RewrittenConv& conv : model.convs) {
      table.add({fitted(conv.name, kNameWidth), describe(each(conv.before, &Window::kernel)),
                 describe(each(conv.before, &Window::stride)),
                 describe(each(conv.after, &Window::kernel)),
                 describe(each(conv.after, &Window::stride))});
    }
    text = table.text() + "\n" +
           paragraph(fmt::format("Wrote {}: {} rewritten by {}, {} added.", model.output,
                                 counted(std::ssize(model.convs), "convolution"),
                                 name_of(model.lowering), counted(model.added_nodes, "node")));
  }
  text += unchecked_text(model.unchecked);
  if (model.data_files.empty()) return text;
  return text + paragraph("Its external data is in " +
                          counted(std::ssize(model.data_files), "file") + " beside it.");
}

std::string json_text(const studies::LoweredModel& model) {
  Json rewritten = Json::array();
  for (const studies::RewrittenConv& conv : model.convs) {
    rewritten.push_back({{"name", conv.name},
                         {"op", conv.op},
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
