#include "report/diff.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "report/json.hpp"
#include "report/layout.hpp"
#include "runner/result_json.hpp"

namespace stridesim::report {
namespace {

using Json = nlohmann::ordered_json;
using studies::CycleChange;

constexpr int64_t kChangeWidth = 44;

std::vector<std::string> row(std::string_view label, const CycleChange& cycles, double tolerance) {
  const std::string name(label);
  if (!cycles.before) return {name, "-", grouped(cycles.after.value_or(0)), "added", ""};
  if (!cycles.after) return {name, grouped(*cycles.before), "-", "removed", ""};
  return {name, grouped(*cycles.before), grouped(*cycles.after),
          change(*cycles.after, *cycles.before), cycles.is_slower(tolerance) ? "slower" : ""};
}

std::string run_text(const studies::RunDiff& run, double tolerance) {
  const auto shown = [](const std::string& value) { return value.empty() ? "(absent)" : value; };
  std::string text = printable(run.total.name) + '\n';
  for (const auto& [name, before, after] : run.settings) {
    text += printable(fmt::format("  {}: {} -> {}", name, shown(before), shown(after))) + '\n';
  }
  Table table(/*text_columns=*/1);
  table.add({"Layer", "Cycles in A", "Cycles in B", "Change", ""});
  for (const CycleChange& layer : run.layers) {
    if (layer.before != layer.after) table.add(row(layer.name, layer, tolerance));
  }
  table.add(row("Total", run.total, tolerance));
  table.fit_names(kChangeWidth);
  return text + table.text() + '\n';
}

Json cycles_json(const CycleChange& cycles, double tolerance) {
  return {{"name", cycles.name},
          {"cycles_before", cycles.before ? Json(*cycles.before) : Json()},
          {"cycles_after", cycles.after ? Json(*cycles.after) : Json()},
          {"slower", cycles.is_slower(tolerance)}};
}

}  // namespace

std::string terminal_text(const studies::Diff& diff) {
  std::string text;
  for (const studies::RunDiff& run : diff.runs) text += run_text(run, diff.tolerance_percent);
  return text +
         paragraph(fmt::format("{} total grew by more than the tolerance of {}%.",
                               diff.has_slowdown() ? "Slower: a" : "No", diff.tolerance_percent));
}

std::string json_text(const studies::Diff& diff) {
  const double tolerance = diff.tolerance_percent;
  Json runs = Json::array();
  for (const studies::RunDiff& run : diff.runs) {
    Json json = cycles_json(run.total, tolerance);
    json["settings"] = Json::array();
    for (const auto& [name, before, after] : run.settings) {
      json["settings"].push_back({{"name", name}, {"before", before}, {"after", after}});
    }
    json["layers"] = Json::array();
    for (const CycleChange& layer : run.layers)
      json["layers"].push_back(cycles_json(layer, tolerance));
    runs.push_back(std::move(json));
  }
  return dumped({{"schema", runner::kResultSchema},
                 {"tolerance_percent", tolerance},
                 {"slower", diff.has_slowdown()},
                 {"runs", runs}});
}

}  // namespace stridesim::report
