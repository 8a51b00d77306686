#include "report/sweep.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <ostream>

#include "base/file_guard.hpp"
#include "base/files.hpp"
#include "base/stream_file.hpp"
#include "base/text.hpp"
#include "report/csv.hpp"
#include "report/decision.hpp"
#include "report/html.hpp"
#include "report/json.hpp"
#include "runner/figures.hpp"
#include "runner/rates.hpp"
#include "studies/noise.hpp"

namespace stridesim::report {
namespace {

using Json = nlohmann::ordered_json;
using studies::sweep::Chosen;
using studies::sweep::GoalDecision;
using studies::sweep::Pruning;
using studies::sweep::Record;
using studies::sweep::Store;
using studies::sweep::Sweep;

// A row's fields in sweep.csv, after its settings.
constexpr auto kSweepColumns =
    spelled("status", "objective", "cycles", "time_ms", "fps", "tops", "dram_bytes",
            "dram_gb_per_s", "roofline_cycles", "utilization", "bottleneck", "energy_mj",
            "estimated_watts", "estimated_tops_per_watt", "area_mm2", "overhead_baseline",
            "reference_cycles", "overhead_percent", "assumes", "reason", "idle_watts");

void add_figures(Json& row, const runner::Counters& total, const isa::Hardware& hardware) {
  row["cycles"] = total.cycles;
  const runner::Rates rates = runner::rates_of(total, hardware);
  for (const runner::RateField& field : runner::kRateFields) row[field.name] = rates.*field.member;
  row["roofline_cycles"] = total.roofline_cycles;
  row["dram_bytes"] = total.dram_read_bytes + total.dram_write_bytes;
  row["utilization"] = utilization(total, hardware);
  row["bottleneck"] = name_of(bottleneck(total, hardware));
  row["energy_mj"] = estimate_energy(total, hardware).total_pj() / 1e9;
  row["area_mm2"] = isa::estimate_area_mm2(hardware);
}

Json row_of(const Sweep& sweep, const Store& store, const Chosen& chosen) {
  const auto& [point, record, lacking, serves_rates] = chosen;
  Json row = {{"workload", sweep.workload_names[point.workload]},
              {"lowering", name_of(point.lowering)},
              {"values", point.values},
              {"status", name_of(record.status)},
              {"objective", name_of(point.objective)},
              {"reason", record.reason}};
  if (record.status != studies::sweep::Status::ok) return row;
  add_figures(row, record.total, point.hardware);
  if (!record.assumptions.empty()) row["assumes"] = record.assumptions;
  if (!record.warnings.empty()) row["warnings"] = record.warnings;
  if (serves_rates) row["serves_rates"] = true;
  if (lacking) {
    row["lacks_energy_run"] = true;
    row["reason"] = "its schedule for energy might do better, but did not run: " + lacking->reason;
  }
  if (!sweep.reference) return row;
  const Record reference = store.find(sweep.reference_for(point));
  if (reference.status != studies::sweep::Status::ok) {
    const std::string earlier = lacking ? row["reason"].get<std::string>() + "; " : "";
    row["reason"] = earlier + "its reference did not run: " + reference.reason;
  } else if (const int64_t cycles = reference.total.cycles; cycles > 0) {
    row["reference_cycles"] = cycles;
    row["overhead_baseline"] = name_of(*sweep.reference);
    row["overhead_percent"] =
        100 * static_cast<double>(record.total.cycles - cycles) / static_cast<double>(cycles);
  }
  return row;
}

/// Whether some design may have limits that its reference lacks.
bool has_window_limits(const Sweep& sweep) {
  const std::vector<std::string> keys = sweep.keys();
  return sweep.hardware.has_window_limits() ||
         std::ranges::any_of(isa::kWindowLimits, [&](const isa::WindowLimit& limit) {
           return std::ranges::count(keys, limit.key) > 0;
         });
}

std::string cell(const Json& value) {
  if (value.is_number_float()) return fmt::format("{:.6g}", value.get<double>());
  if (value.is_array()) return csv_text(joined(value.get<std::vector<std::string>>(), "; "));
  if (!value.is_string()) return value.dump();
  auto text = value.get<std::string>();
  std::ranges::replace(text, '\n', ' ');
  return text.empty() ? "" : csv_text(text);
}

/// Each with a comma after it.
std::string key_cells(const Sweep& sweep) {
  std::string cells;
  for (const std::string& key : sweep.keys())  // A model may call a size anything.
    cells += (key.find_first_of(",\"\r\n") == std::string::npos ? key : csv_text(key)) + ",";
  return cells;
}

/// Each with a comma after it.
std::string value_cells(const std::vector<std::string>& values) {
  std::string cells;
  for (const std::string& text : values)
    cells += (text.find_first_not_of("0123456789.") == std::string::npos ? text : cell(text)) + ",";
  return cells;
}

std::string csv_header(const Sweep& sweep) {
  std::string line = "workload,lowering," + key_cells(sweep);
  for (const std::string_view name : kSweepColumns) {
    line +=
        fmt::format("{}{},", name == "energy_mj" || name == "area_mm2" ? "estimated_" : "", name);
  }
  for (const std::string_view block : kNames<isa::Block>)
    line += fmt::format("estimated_{}_area_mm2,", block);
  for (const std::string_view block : kNames<runner::Component>)
    line += fmt::format("estimated_{}_energy_mj,", block);
  line.back() = '\n';
  return line;
}

/// Up to the figures by block, which the page does without.
std::string csv_line(const Json& row) {
  std::string line = cell(row["workload"]) + "," + cell(row["lowering"]) + "," +
                     value_cells(row["values"].get<std::vector<std::string>>());
  for (const std::string_view name : kSweepColumns)
    line += (row.contains(name) ? cell(row.at(name)) : "") + ",";
  line.pop_back();
  return line;
}

std::string block_cells(const Chosen& chosen) {
  std::string cells;
  if (chosen.record.status != studies::sweep::Status::ok)
    return cells.append(kCount<isa::Block> + kCount<runner::Component>, ',');
  const isa::Area area = isa::estimate_area(chosen.point.hardware);
  const runner::Energy energy = estimate_energy(chosen.record.total, chosen.point.hardware);
  for (const double mm2 : area.values) cells += "," + cell(mm2);
  for (const double pj : energy.pj.values) cells += "," + cell(pj / 1e9);
  return cells;
}

Chosen chosen_at(const Sweep& sweep, const Store& store,
                 const std::optional<GoalDecision>& decision, int64_t index) {
  const int64_t design = sweep.design_of(index);
  if (!decision || !decision->pruning.has(design)) return choose_run(sweep, store, index);
  const bool misses = decision->pruning.fate_of(design) == Pruning::Fate::misses;
  return {sweep.point(index),
          {studies::sweep::Status::pruned,
           misses ? "its design cannot meet the goal" : "its design cannot beat the best"}};
}

/// A design's duty, average power and whether it meets the goal. What is not known is empty.
std::string goal_cells(const Sweep& sweep, const Store& store, const Pruning& pruning,
                       int64_t index) {
  if (pruning.has(index)) return pruning.fate_of(index) == Pruning::Fate::misses ? ",,false" : ",,";
  const auto [choices, is_unfinished] = find_design(sweep, store, index);
  const std::string if_not_met = is_unfinished ? "" : "false";
  if (!choices) return ",," + if_not_met;
  const studies::sweep::Design design = best_design(*choices, sweep.goal.value());
  return (sweep.has_rates() ? cell(design.duty) + "," + cell(design.average_watts) : ",") + "," +
         (design.rank.meets_goal() ? "true" : if_not_met);
}

void write_designs(const Sweep& sweep, const Store& store,
                   const std::optional<GoalDecision>& decision, const std::string& path) {
  write_stream(path, [&](std::ostream& csv) {
    csv << key_cells(sweep) << "estimated_area_mm2,duty,average_watts,meets_goal\n";
    for (int64_t design = 0; design < sweep.design_count(); ++design) {
      const studies::sweep::Point point = sweep.point(sweep.points_of(design).front());
      csv << value_cells(point.values)
          << (point.invalid.empty() ? cell(isa::estimate_area_mm2(point.hardware)) : "") << ','
          << (decision ? goal_cells(sweep, store, decision->pruning, design) : ",,") << '\n';
    }
  });
}

/// A design is judged on every workload and lowering, so the page has all of its points or none.
bool is_on_page(const Sweep& sweep, int64_t index) {
  const int64_t design = sweep.design_of(index);
  return design == 0 ||
         (design + 1) * (sweep.point_count() / sweep.design_count()) <= kPagePointLimit;
}

}  // namespace

void claim_sweep_files(const std::string& folder) {
  for (const char* name : {"/sweep.csv", "/designs.csv", "/sweep.json", "/report.html"})
    claim_output(folder + name);
}

WrittenPoints write_sweep(const Sweep& sweep, const Store& store,
                          const std::optional<studies::sweep::GoalDecision>& decision,
                          const std::string& folder, const std::string& command) {
  WrittenPoints written;
  Json points = Json::array();
  write_stream(folder + "/sweep.csv", [&](std::ostream& csv) {
    csv << csv_header(sweep);
    for (int64_t index = 0; index < sweep.point_count(); ++index) {
      const Chosen chosen = chosen_at(sweep, store, decision, index);
      const Record& record = chosen.record;
      ++written.counts[record.status];
      written.warnings.insert(record.warnings.begin(), record.warnings.end());
      Json row = row_of(sweep, store, chosen);
      csv << csv_line(row) << block_cells(chosen) << '\n';
      if (is_on_page(sweep, index)) points.push_back(std::move(row));
    }
  });
  write_designs(sweep, store, decision, folder + "/designs.csv");
  Json page = {{"schema", 1},
               {"command", command},
               {"hardware", sweep.hardware_name},
               {"reference", sweep.reference ? Json(name_of(*sweep.reference)) : Json()},
               {"has_limits", has_window_limits(sweep)},
               {"precision", name_of(sweep.precision)},
               {"objective", sweep.objective ? Json(name_of(*sweep.objective)) : Json()},
               {"noise_share", studies::kNoiseShare},
               {"axes", sweep.keys()},
               {"point_count", sweep.point_count()},
               {"warnings", sweep.warnings}};
  if (decision) page.update(decision_json(sweep, *decision));
  page["points"] = std::move(points);
  const std::string json = dumped(page);
  write_file(folder + "/sweep.json", json);
  write_file(folder + "/report.html", html_page(json));
  return written;
}

std::string json_text(const SweepCounts& counts, const Sweep& sweep,
                      const std::optional<studies::sweep::GoalDecision>& decision) {
  Json json = {{"points", counts.points},
               {"computed", counts.computed},
               {"reused", counts.reused},
               {"failed", counts.failed},
               {"pruned", counts.pruned}};
  if (decision) json.update(decision_json(sweep, *decision));
  return dumped(json);
}

}  // namespace stridesim::report
