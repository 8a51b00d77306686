#include "studies/diff.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/error.hpp"
#include "base/files.hpp"
#include "formats/migrations/result.hpp"
#include "runner/result_json.hpp"

namespace stridesim::studies {
namespace {

using Json = nlohmann::json;
using Settings = std::map<std::string, std::string>;

constexpr int64_t kFileLimitBytes = int64_t{1} << 30;
constexpr const char* kRemedy = "give what `run` or `compare` writes with --json or --out";

struct Count {
  std::string name;
  int64_t cycles = 0;
};

/// The part of a result that is compared.
struct Run {
  Settings settings;
  std::vector<Count> layers;
};

struct ResultFile {
  bool is_comparison = false;
  std::vector<Count> totals;
  std::map<std::string, Run> runs;
};

int64_t cycles_of(const Json& json) {
  const Json& cycles = json.at("cycles");
  if (cycles.is_number_integer() && cycles.get<int64_t>() >= 0) return cycles.get<int64_t>();
  throw Error("cycles", "it must be a whole number, 0 or more");
}

std::string text_of(const Json& value) {
  if (value.is_structured())
    throw Error("", fmt::format("a setting is not a plain value; {}", kRemedy));
  return value.is_string() ? value.get<std::string>() : value.dump();
}

void add_run(ResultFile& file, const std::string& name, const Json& json) {
  file.totals.push_back({name, cycles_of(json)});
  Run& run = file.runs[name];
  for (const char* key : {"workload", "lowering", "precision", "objective"}) {
    if (json.contains(key)) run.settings[key] = text_of(json.at(key));
  }
  for (const auto& section : json.at("hardware").items()) {
    for (const auto& key : section.value().items()) {
      run.settings[section.key() + "." + key.key()] = text_of(key.value());
    }
  }
  for (const Json& layer : json.at("layers")) {
    run.layers.push_back({layer.at("name").get<std::string>(), cycles_of(layer)});
  }
}

void add_variants(ResultFile& file, const std::string& prefix, const Json& comparison) {
  for (const auto& variant : comparison.at("variants").items())
    add_run(file, prefix + variant.key(), variant.value());
}

ResultFile parse_result(const std::string& text) {
  try {
    Json json = Json::parse(text);
    if (const auto schema = json.at("schema").get<int64_t>(); schema != runner::kResultSchema) {
      throw Error("", fmt::format("it has schema {}, and this stridesim reads schema {}; use the "
                                  "version that wrote it",
                                  schema, runner::kResultSchema));
    }
    formats::migrations::upgrade_result(json);
    ResultFile file{.is_comparison = json.contains("variants") || json.contains("comparisons")};
    if (json.contains("comparisons")) {
      for (const Json& comparison : json.at("comparisons")) {
        const Json& workload = comparison.at("variants").at("reference").at("workload");
        add_variants(file, text_of(workload) + ": ", comparison);
      }
    } else if (file.is_comparison) {
      add_variants(file, "", json);
    } else {
      add_run(file, "run", json);
    }
    return file;
  } catch (const Json::exception& problem) {
    throw Error("", fmt::format("it is not a result ({}); {}", problem.what(), kRemedy));
  }
}

ResultFile read_result(std::filesystem::path path) {
  std::error_code absent;
  if (std::filesystem::is_directory(path, absent)) path /= "result.json";
  const std::string text = read_file(path, kFileLimitBytes);
  return within(path, [&] { return parse_result(text); });
}

std::vector<CycleChange> match(const std::vector<Count>& before, const std::vector<Count>& after) {
  std::vector<CycleChange> changes;
  std::multimap<std::string, std::size_t> unmatched;  // Equal names keep their order.
  for (const Count& count : after) {
    unmatched.emplace(count.name, changes.size());
    changes.push_back({.name = count.name, .after = count.cycles});
  }
  for (const Count& count : before) {
    const auto first = unmatched.lower_bound(count.name);
    if (first == unmatched.end() || first->first != count.name) {
      changes.push_back({.name = count.name, .before = count.cycles});
    } else {
      changes[first->second].before = count.cycles;
      unmatched.erase(first);
    }
  }
  return changes;
}

std::vector<SettingChange> changed(const Settings& before, const Settings& after) {
  std::map<std::string, SettingChange> all;
  for (const auto& [name, value] : before) all[name].before = value;
  for (const auto& [name, value] : after) all[name].after = value;
  std::vector<SettingChange> changes;
  for (const auto& [name, change] : all) {
    if (change.before != change.after) changes.push_back({name, change.before, change.after});
  }
  return changes;
}

}  // namespace

bool CycleChange::is_slower(double tolerance_percent) const {
  return before && after &&
         100 * static_cast<double>(*after - *before) >
             tolerance_percent * static_cast<double>(*before);
}

bool Diff::has_slowdown() const {
  return std::ranges::any_of(
      runs, [&](const RunDiff& run) { return run.total.is_slower(tolerance_percent); });
}

Diff diff_results(const std::string& before_path, const std::string& after_path,
                  double tolerance_percent) {
  const ResultFile before = read_result(before_path);
  const ResultFile after = read_result(after_path);
  const std::string both = before_path + " and " + after_path;
  if (before.is_comparison != after.is_comparison) {
    throw Error(both, "one is from `run` and one from `compare`; give two of a kind");
  }
  Diff diff{.tolerance_percent = tolerance_percent};
  bool any_matched = false;
  for (const CycleChange& total : match(before.totals, after.totals)) {
    RunDiff& run = diff.runs.emplace_back(RunDiff{.total = total});
    if (!total.before || !total.after) continue;
    any_matched = true;
    const Run& first = before.runs.at(total.name);
    const Run& second = after.runs.at(total.name);
    run.settings = changed(first.settings, second.settings);
    run.layers = match(first.layers, second.layers);
  }
  if (!any_matched) throw Error(both, "they have no variant in common");
  return diff;
}

}  // namespace stridesim::studies
