#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/text.hpp"
#include "lowering/options.hpp"
#include "report/layout.hpp"
#include "report/limit_text.hpp"
#include "report/rates_text.hpp"
#include "report/terminal.hpp"
#include "runner/figures.hpp"
#include "runner/rates.hpp"

namespace stridesim::report {
namespace {

using runner::Cause;
using runner::Counters;

constexpr int64_t kNameWidth = 32;
constexpr int64_t kWorkloadWidth = 60;
constexpr int64_t kOperatorWidth = 18;

std::string share(int64_t part, int64_t whole) {
  if (whole == 0) return "n/a";
  return fmt::format("{:.1f}%", 100 * static_cast<double>(part) / static_cast<double>(whole));
}

/// Under limits, a lowering's name would hide the rewrites that follow its own.
std::string operator_cell(const isa::Layer& layer, const isa::Hardware& hardware) {
  if (layer.lowering.empty()) return layer.op;
  const bool may_chain = hardware.has_window_limits() && layer.lowering != name_of(Lowering::none);
  return layer.op + ", " + (may_chain ? "rewritten" : layer.lowering);
}

/// What the engine runs in place of each rewritten Conv, and a blank line. Empty without limits.
std::string window_table(const runner::Result& result) {
  const auto is_rewritten = [](const runner::LayerResult& ran) {
    return ran.layer.rewrite.has_value();
  };
  if (!result.hardware.has_window_limits() || std::ranges::none_of(result.layers, is_rewritten))
    return "";
  Table table(2);
  table.add({"Layer", "Lowering", "Kernel", "Stride", "Engine's kernel", "Engine's stride"});
  for (const auto& [layer, counters] : result.layers) {
    if (!layer.rewrite) continue;
    table.add({layer.name, layer.lowering, describe(layer.rewrite->kernel_before),
               describe(layer.rewrite->stride_before), describe(layer.rewrite->kernel_after),
               describe(layer.rewrite->stride_after)});
  }
  table.fit_names(kNameWidth);
  return paragraph(fmt::format(
             "Each lowering ends with the rewrites that keep it within {}. `check` names them.",
             limits_text(result.hardware))) +
         table.text() + '\n';
}

Table layer_table(std::string_view title, std::span<const runner::LayerResult> layers,
                  const isa::Hardware& hardware) {
  Table table(3);
  table.add({std::string(title), "Operator", "Bottleneck", "Cycles", "Array use", "DRAM traffic"});
  for (const auto& [layer, counters] : layers) {
    table.add({layer.name, fitted(operator_cell(layer, hardware), kOperatorWidth),
               std::string(name_of(bottleneck(counters, hardware))), grouped(counters.cycles),
               fmt::format("{:.1f}%", 100 * utilization(counters, hardware)),
               traffic_text(counters.dram_read_bytes + counters.dram_write_bytes)});
  }
  table.fit_names(kNameWidth);
  return table;
}

std::string slowest_layers(const runner::Result& result) {
  constexpr std::size_t kMostRows = 8;
  if (result.layers.size() <= kMostRows)
    return layer_table("Layer", result.layers, result.hardware).text();
  std::vector<runner::LayerResult> layers = result.layers;
  std::ranges::stable_sort(layers, std::greater(),
                           [](const runner::LayerResult& ran) { return ran.counters.cycles; });
  Table table = layer_table(fmt::format("Slowest of {} layers", grouped(std::ssize(layers))),
                            layers, result.hardware);
  table.keep_first(1 + kMostRows);
  return table.text();
}

std::string_view in_words(runner::Limit limit) {
  constexpr auto kWords = spelled("nothing: it only moves data", "the array's multiplications",
                                  "the vector unit's work", "the bytes that must cross to memory");
  return kWords.at(static_cast<std::size_t>(limit));
}

/// The layers that lose the most cycles against their lower bounds, then the whole run.
std::string bound_table(const runner::Result& result) {
  constexpr std::size_t kMostRows = 6;
  const auto bound_of = [&](const runner::LayerResult* ran) {
    return runner::lower_bound_of(ran->layer.work, result.hardware);
  };
  const auto lost = [&](const runner::LayerResult* ran) {
    return ran->counters.cycles - bound_of(ran).cycles;
  };
  std::vector<const runner::LayerResult*> layers;
  for (const runner::LayerResult& ran : result.layers) {
    if (lost(&ran) > 0) layers.push_back(&ran);
  }
  std::ranges::stable_sort(layers, std::ranges::greater{}, lost);
  layers.resize(std::min(layers.size(), kMostRows));

  Table table(2);
  table.add(
      {"Furthest from their bound", "The bound is set by", "Cycles", "At the least", "Times that"});
  const auto add = [&](const std::string& name, int64_t cycles, runner::LowerBound bound) {
    table.add({name, std::string(in_words(bound.set_by)), grouped(cycles), grouped(bound.cycles),
               bound.cycles == 0 ? "n/a"
                                 : fmt::format("{:.2f}", static_cast<double>(cycles) /
                                                             static_cast<double>(bound.cycles))});
  };
  for (const runner::LayerResult* ran : layers)
    add(ran->layer.name, ran->counters.cycles, bound_of(ran));
  add("The whole network", result.total.cycles, {result.lower_bound_cycles, result.lower_bound_by});
  table.fit_names(kNameWidth);
  return table.text();
}

std::string cause_table(const Counters& total) {
  Table table(1);
  table.add({"Cause", "Cycles", "Share"});
  for (const Cause cause : all_of<Cause>()) {
    const int64_t cycles = total.cycle_causes[cause];
    if (cycles == 0) continue;
    table.add({std::string(name_of(cause)), grouped(cycles), share(cycles, total.cycles)});
  }
  return table.text();
}

/// With a blank line after it. Empty for one core.
std::string core_table(const runner::Result& result) {
  if (result.cores.size() < 2) return "";
  Table table(1);
  table.add({"Core", "Engine busy", "Waiting for others", "Traffic"});
  for (int64_t number = 0; const runner::CoreUse& core : result.cores) {
    table.add({std::to_string(number++), share(core.compute_cycles, result.total.cycles),
               share(core.waiting_cycles, result.total.cycles),
               traffic_text(core.interconnect_bytes)});
  }
  return table.text() + '\n';
}

/// The transfers of the layers that have a lowering or use the slice unit, then of all.
std::string stream_table(const runner::Result& result) {
  Table table(1);
  table.add({"Layer", "Runs", "Kept", "Fetched", "Slice busy", "stalled", "Pad busy", "stalled"});
  const auto add = [&](const std::string& name, const Counters& counters) {
    table.add({name, grouped(counters.runs), traffic_text(counters.useful_read_bytes),
               traffic_text(counters.fetched_bytes), grouped(counters.slice_busy_cycles),
               grouped(counters.slice_stalled_cycles), grouped(counters.pad_busy_cycles),
               grouped(counters.pad_stalled_cycles)});
  };
  for (const auto& [layer, counters] : result.layers) {
    if (!layer.lowering.empty() || counters.slice_busy_cycles > 0) add(layer.name, counters);
  }
  add("All layers", result.total);
  table.fit_names(kNameWidth);
  return table.text();
}

std::string overlap(int64_t exposed_cycles, int64_t hidden_cycles) {
  return fmt::format("{} exposed, {} hidden", counted(exposed_cycles, "cycle"),
                     grouped(hidden_cycles));
}

std::string energy_text(const runner::Energy& energy) {
  std::vector<std::string> shares;
  for (const runner::Component part : all_of<runner::Component>()) {
    if (energy.pj[part] * 200 <= energy.total_pj()) continue;  // It would show as 0%.
    shares.push_back(
        fmt::format("{} {:.0f}%", name_of(part), 100 * energy.pj[part] / energy.total_pj()));
  }
  return joined(shares, ", ");
}

std::string macs_text(const Counters& total) {
  if (total.useful_macs == total.macs) return grouped(total.macs);
  return fmt::format("{} run, of {}", grouped(total.useful_macs), grouped(total.macs));
}

std::string answer(const runner::Result& result) {
  const runner::Rates rates = runner::rates_of(result.total, result.hardware);
  std::string text =
      fmt::format("{} takes {}: {:.4g} ms at {:g} MHz, or {} frames a second.",
                  fitted(result.workload, kWorkloadWidth), counted(result.total.cycles, "cycle"),
                  rates.time_ms, result.hardware.clock_mhz, figure_text(rates.fps));
  if (result.lower_bound_cycles == 0) return paragraph(text);
  return paragraph(text) +
         paragraph(fmt::format("That is {:.2f} times the lower bound, which is set by {}.",
                               as_real(result.total.cycles) / as_real(result.lower_bound_cycles),
                               in_words(result.lower_bound_by)));
}

std::string main_causes(const Counters& total) {
  constexpr std::size_t kMostCauses = 3;
  auto causes = all_of<Cause>();
  std::ranges::stable_sort(causes, std::greater(),
                           [&](Cause cause) { return total.cycle_causes[cause]; });
  std::vector<std::string> shares;
  for (const Cause cause : std::span(causes).first(kMostCauses)) {
    if (total.cycle_causes[cause] == 0) break;
    shares.push_back(
        fmt::format("{} {}", name_of(cause), share(total.cycle_causes[cause], total.cycles)));
  }
  return joined(shares, ", ");
}

void add_detailed_totals(Table& table, const runner::Result& result) {
  const Counters& total = result.total;
  table.add({"Energy goes to", energy_text(estimate_energy(total, result.hardware))});
  table.add({"Lowering", fitted(result.lowering, kNameWidth)});
  table.add(
      {"Bounds", fmt::format("roofline {} cycles, lower bound {}", grouped(total.roofline_cycles),
                             grouped(result.lower_bound_cycles))});
  table.add({"MACs", macs_text(total)});
  table.add({"SRAM", capacity_text(total.peak_sram_bytes) + " at the peak"});
  if (total.slice_exposed_cycles + total.slice_hidden_cycles > 0)
    table.add({"Slicing", overlap(total.slice_exposed_cycles, total.slice_hidden_cycles)});
  if (total.pad_exposed_cycles + total.pad_hidden_cycles > 0)
    table.add({"Padding", overlap(total.pad_exposed_cycles, total.pad_hidden_cycles)});
}

std::string totals(const runner::Result& result, Length length) {
  const Counters& total = result.total;
  const isa::Hardware& hardware = result.hardware;
  const runner::Rates rates = runner::rates_of(total, hardware);
  Table table(2);
  if (total.cycles > 0) table.add({"Cycles go to", main_causes(total)});
  table.add({"Array", fmt::format("{} TOPS, {:.1f}% of its peak", figure_text(rates.tops),
                                  100 * utilization(total, hardware))});
  if (result.cores.size() > 1) {
    const auto used = std::ranges::count_if(
        result.cores, [](const runner::CoreUse& core) { return core.interconnect_bytes > 0; });
    table.add({"Cores", fmt::format("{} of {} used", used, result.cores.size())});
  }
  table.add({"DRAM",
             fmt::format("{} read, {} written, {} GB/s", traffic_text(total.dram_read_bytes),
                         traffic_text(total.dram_write_bytes), figure_text(rates.dram_gb_per_s))});
  table.add({"Estimates", fmt::format("{:.3g} mm², {:.3g} mJ, {} W with the DRAM's, {} TOPS/W",
                                      isa::estimate_area_mm2(hardware),
                                      estimate_energy(total, hardware).total_pj() / 1e9,
                                      figure_text(rates.watts), figure_text(rates.tops_per_watt))});
  if (length == Length::details) add_detailed_totals(table, result);
  return table.text();
}

}  // namespace

std::string headline(const runner::Result& result) {
  const isa::Hardware& hardware = result.hardware;
  return paragraph(fmt::format(
      "{}{} on {}a {}×{} array with {}{} of SRAM{}{}", fitted(result.workload, kWorkloadWidth),
      result.precision.empty() ? "" : " in " + result.precision,
      hardware.system_cores > 1 ? fmt::format("{} cores, each ", hardware.system_cores) : "",
      hardware.conv_rows, hardware.conv_cols, hardware.streams_lines() ? "line buffers and " : "",
      capacity_text(hardware.sram_bytes),
      hardware.has_cache() ? ", behind a cache of " + capacity_text(hardware.system_cache_bytes)
                           : "",
      result.objective == "energy" ? ", compiled for energy" : ""));
}

std::string terminal_text(const runner::Result& result, Length length) {
  const std::string start =
      fmt::format("{}\n{}{}\n", answer(result), headline(result), totals(result, length));
  if (length == Length::brief)
    return start + slowest_layers(result) + "\n--details prints the rest.\n";
  return fmt::format("{}{}\n{}{}\n{}\n{}{}", start,
                     layer_table("Layer", result.layers, result.hardware).text(),
                     window_table(result), bound_table(result), stream_table(result),
                     core_table(result), cause_table(result.total));
}

}  // namespace stridesim::report
