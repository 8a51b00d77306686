#include "report/csv.hpp"

#include <fmt/core.h>

#include <span>

#include "base/text.hpp"
#include "runner/figures.hpp"

namespace stridesim::report {
namespace {

using runner::Cause;
using runner::Component;

std::string header() {
  std::string line = "layer,op,lowering";
  for (const runner::CounterField& field : runner::kCounterFields) {
    line += fmt::format(",{}", field.name);
  }
  for (const Cause cause : all_of<Cause>()) line += fmt::format(",cause_{}_cycles", name_of(cause));
  line += ",bottleneck,peak_macs_per_cycle,utilization,lower_bound_cycles,lower_bound_by";
  line += ",estimated_energy_pj";
  for (const Component part : all_of<Component>()) {
    line += fmt::format(",estimated_{}_energy_pj", name_of(part));
  }
  return line + '\n';
}

std::string row(const runner::LayerResult& ran, const isa::Hardware& hardware) {
  const auto& [layer, counters] = ran;
  std::string line =
      fmt::format("{},{},{}", csv_text(layer.name), csv_text(layer.op), csv_text(layer.lowering));
  for (const runner::CounterField& field : runner::kCounterFields) {
    line += fmt::format(",{}", counters.*field.member);
  }
  line += fmt::format(",{}", joined(counters.cycle_causes.values, ","));
  const runner::LowerBound bound = runner::lower_bound_of(layer.work, hardware);
  line += fmt::format(",{},{:.10g},{:.4f},{},{}", name_of(bottleneck(counters, hardware)),
                      peak_macs_per_cycle(counters, hardware), utilization(counters, hardware),
                      bound.cycles, name_of(bound.set_by));
  const runner::Energy energy = estimate_energy(counters, hardware);
  line += fmt::format(",{:.1f}", energy.total_pj());
  for (const Component part : all_of<Component>()) line += fmt::format(",{:.1f}", energy.pj[part]);
  return line + '\n';
}

std::string rows(const runner::Result& result, const std::string& first_cells) {
  std::string lines;
  for (const runner::LayerResult& ran : result.layers)
    lines += first_cells + row(ran, result.hardware);
  return lines;
}

}  // namespace

std::string csv_text(std::string_view text) {
  std::string cell = trimmed(text).find_first_of("=+-@.0123456789") == 0 ? "\"'" : "\"";
  for (const char letter : printable(text)) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

std::string layers_csv(const runner::Result& result) { return header() + rows(result, ""); }

std::string layers_csv(const studies::Comparison& comparison) {
  std::string lines = "variant," + header();
  for (const auto& [name, result, needs] : comparison.variants)
    lines += rows(result, csv_text(name) + ',');
  return lines;
}

std::string layers_csv(std::span<const studies::Comparison> comparisons) {
  std::string lines = "workload,variant," + header();
  for (const studies::Comparison& comparison : comparisons) {
    for (const auto& [name, result, needs] : comparison.variants)
      lines += rows(result, csv_text(result.workload) + ',' + csv_text(name) + ',');
  }
  return lines;
}

}  // namespace stridesim::report
