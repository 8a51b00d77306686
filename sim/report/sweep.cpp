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
using studies::sweep::Record;
using studies::sweep::Store;
using studies::sweep::Sweep;

// A row's fields in sweep.csv, after its settings.
constexpr auto kSweepColumns =
    spelled("status", "objective", "cycles", "time_ms", "fps", "tops", "dram_bytes",
            "dram_gb_per_s", "roofline_cycles", "utilization", "bottleneck", "energy_mj",
            "estimated_watts", "estimated_tops_per_watt", "area_mm2", "overhead_baseline",
            "reference_cycles", "overhead_percent", "assumes", "reason");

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

Json row_of(const Sweep& sweep, const Store& store, const studies::sweep::Chosen& chosen) {
  const auto& [point, record, lacking] = chosen;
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
  if (lacking) {
    row["lacks_energy_run"] = true;
    row["reason"] = "its schedule for energy might do better, but did not run: " + lacking->reason;
  }
  if (!sweep.reference) return row;
  const Record reference = store.find(sweep.reference_for(point));
  if (reference.status != studies::sweep::Status::ok) {
    row["reason"] = "its reference did not run: " + reference.reason;
  } else if (const int64_t cycles = reference.total.cycles; cycles > 0) {
    row["reference_cycles"] = cycles;
    row["overhead_baseline"] = name_of(*sweep.reference);
    row["overhead_percent"] =
        100 * static_cast<double>(record.total.cycles - cycles) / static_cast<double>(cycles);
  }
  return row;
}

std::string cell(const Json& value) {
  if (value.is_number_float()) return fmt::format("{:.6g}", value.get<double>());
  if (value.is_array()) return csv_text(joined(value.get<std::vector<std::string>>(), "; "));
  if (!value.is_string()) return value.dump();
  auto text = value.get<std::string>();
  std::ranges::replace(text, '\n', ' ');
  return text.empty() ? "" : csv_text(text);
}

std::string csv_header(const Sweep& sweep) {
  std::string line = "workload,lowering";
  for (const std::string& key : sweep.keys()) line += "," + key;
  for (const std::string_view name : kSweepColumns) {
    line +=
        fmt::format(",{}{}", name == "energy_mj" || name == "area_mm2" ? "estimated_" : "", name);
  }
  return line + "\n";
}

std::string csv_line(const Json& row) {
  std::string line = cell(row["workload"]) + "," + cell(row["lowering"]);
  for (const Json& value : row["values"]) {
    const auto& text = value.get_ref<const std::string&>();
    line += "," + (text.find_first_not_of("0123456789.") == std::string::npos ? text : cell(value));
  }
  for (const std::string_view name : kSweepColumns)
    line += "," + (row.contains(name) ? cell(row.at(name)) : "");
  return line + "\n";
}

/// A design is judged on every workload and lowering, so the page has all of its points or none.
bool is_on_page(const Sweep& sweep, int64_t index) {
  const int64_t lowerings = std::ssize(sweep.lowerings);
  const int64_t design = index % (sweep.point_count() / std::ssize(sweep.workloads)) / lowerings;
  return design == 0 || (design + 1) * lowerings * std::ssize(sweep.workloads) <= kPagePointLimit;
}

}  // namespace

void claim_sweep_files(const std::string& folder) {
  for (const char* name : {"/sweep.csv", "/sweep.json", "/report.html"})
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
      const studies::sweep::Chosen chosen = choose_run(sweep, store, sweep.point(index));
      const Record& record = chosen.record;
      ++written.counts[record.status];
      written.warnings.insert(record.warnings.begin(), record.warnings.end());
      Json row = row_of(sweep, store, chosen);
      csv << csv_line(row);
      if (is_on_page(sweep, index)) points.push_back(std::move(row));
    }
  });
  Json page = {{"schema", 1},
               {"command", command},
               {"hardware", sweep.hardware_name},
               {"reference", sweep.reference ? Json(name_of(*sweep.reference)) : Json()},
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
               {"failed", counts.failed}};
  if (decision) json.update(decision_json(sweep, *decision));
  return dumped(json);
}

}  // namespace stridesim::report
