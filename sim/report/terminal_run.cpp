#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "lowering/options.hpp"
#include "report/layout.hpp"
#include "report/limit_text.hpp"
#include "report/rates_text.hpp"
#include "report/terminal.hpp"
#include "runner/figures.hpp"

namespace stridesim::report {
namespace {

using runner::Cause;
using runner::Counters;

constexpr int64_t kNameWidth = 24;
constexpr int64_t kOperatorWidth = 15;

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
    table.add({fitted(layer.name, kNameWidth), layer.lowering,
               describe(layer.rewrite->kernel_before), describe(layer.rewrite->stride_before),
               describe(layer.rewrite->kernel_after), describe(layer.rewrite->stride_after)});
  }
  return paragraph(fmt::format(
             "Each lowering ends with the rewrites that keep it within {}. `check` names them.",
             limits_text(result.hardware))) +
         table.text() + '\n';
}

std::string layer_table(const runner::Result& result) {
  Table table(3);
  table.add({"Layer", "Operator", "Bottleneck", "Cycles", "Array", "DRAM bytes", "Useful"});
  for (const auto& [layer, counters] : result.layers) {
    const std::string op = operator_cell(layer, result.hardware);
    const int64_t dram_bytes = counters.dram_read_bytes + counters.dram_write_bytes;
    table.add(
        {fitted(layer.name, kNameWidth), fitted(op, kOperatorWidth),
         std::string(name_of(bottleneck(counters, result.hardware))), grouped(counters.cycles),
         fmt::format("{:.1f}%", 100 * utilization(counters, result.hardware)), grouped(dram_bytes),
         share(counters.dram_useful_bytes, counters.interconnect_bytes)});
  }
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
    table.add({fitted(name, kNameWidth), std::string(in_words(bound.set_by)), grouped(cycles),
               grouped(bound.cycles),
               bound.cycles == 0 ? "n/a"
                                 : fmt::format("{:.2f}", static_cast<double>(cycles) /
                                                             static_cast<double>(bound.cycles))});
  };
  for (const runner::LayerResult* ran : layers)
    add(ran->layer.name, ran->counters.cycles, bound_of(ran));
  add("The whole network", result.total.cycles, {result.lower_bound_cycles, result.lower_bound_by});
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
  table.add({"Core", "Engine busy", "Waiting for others", "Interconnect bytes"});
  for (int64_t number = 0; const runner::CoreUse& core : result.cores) {
    table.add({std::to_string(number++), share(core.compute_cycles, result.total.cycles),
               share(core.waiting_cycles, result.total.cycles), grouped(core.interconnect_bytes)});
  }
  return table.text() + '\n';
}

/// The transfers of the layers that have a lowering or use the slice unit, then of all.
std::string stream_table(const runner::Result& result) {
  Table table(1);
  table.add(
      {"Layer", "Runs", "Useful bytes", "Fetched", "Slice busy", "stalled", "Pad busy", "stalled"});
  const auto add = [&](const std::string& name, const Counters& counters) {
    table.add({fitted(name, kNameWidth), grouped(counters.runs),
               grouped(counters.useful_read_bytes), grouped(counters.fetched_bytes),
               grouped(counters.slice_busy_cycles), grouped(counters.slice_stalled_cycles),
               grouped(counters.pad_busy_cycles), grouped(counters.pad_stalled_cycles)});
  };
  for (const auto& [layer, counters] : result.layers) {
    if (!layer.lowering.empty() || counters.slice_busy_cycles > 0) add(layer.name, counters);
  }
  add("All layers", result.total);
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
  return fmt::format("{:.3g} mJ, estimated{}{}", energy.total_pj() / 1e9,
                     shares.empty() ? "" : ": ", joined(shares, ", "));
}

std::string macs_text(const Counters& total) {
  if (total.useful_macs == total.macs) return grouped(total.macs);
  return fmt::format("{} run, of {}", grouped(total.useful_macs), grouped(total.macs));
}

std::string totals(const runner::Result& result) {
  const Counters& total = result.total;
  const double clock_mhz = result.hardware.clock_mhz;
  const double time_ms = static_cast<double>(total.cycles) / clock_mhz / 1000;
  Table table(2);
  table.add({"Lowering", fitted(result.lowering, kNameWidth)});
  table.add({"Cycles",
             fmt::format("{} ({:.4g} ms at {:g} MHz)", grouped(total.cycles), time_ms, clock_mhz)});
  table.add({"Speed", speed_text(result)});
  table.add({"Yardsticks",
             fmt::format("roofline {} cycles, lower bound {}", grouped(total.roofline_cycles),
                         grouped(result.lower_bound_cycles))});
  table.add(
      {"MACs",
       fmt::format("{} (the conv engine is busy in {} of the cycles)", macs_text(total),
                   share(total.compute_cycles, total.cycles * result.hardware.system_cores))});
  table.add({"DRAM", fmt::format("{} bytes read, {} written", grouped(total.dram_read_bytes),
                                 grouped(total.dram_write_bytes))});
  table.add({"SRAM", fmt::format("{} bytes at the peak", grouped(total.peak_sram_bytes))});
  table.add({"Slicing", overlap(total.slice_exposed_cycles, total.slice_hidden_cycles)});
  table.add({"Padding", overlap(total.pad_exposed_cycles, total.pad_hidden_cycles)});
  table.add({"Energy", energy_text(estimate_energy(total, result.hardware))});
  table.add({"Power", power_text(result) + ", estimated, with the DRAM's"});
  table.add(
      {"Area", fmt::format("{:.3g} mm², estimated", isa::estimate_area_mm2(result.hardware))});
  return table.text();
}

}  // namespace

std::string headline(const runner::Result& result) {
  const isa::Hardware& hardware = result.hardware;
  return paragraph(fmt::format(
      "{} in {} on {}a {}×{} array with {}{} bytes of SRAM{}{}", result.workload, result.precision,
      hardware.system_cores > 1 ? fmt::format("{} cores, each ", hardware.system_cores) : "",
      hardware.conv_rows, hardware.conv_cols, hardware.streams_lines() ? "line buffers and " : "",
      grouped(hardware.sram_bytes),
      hardware.has_cache()
          ? fmt::format(", behind a cache of {} bytes", grouped(hardware.system_cache_bytes))
          : "",
      result.objective == "energy" ? ", compiled for energy" : ""));
}

std::string terminal_text(const runner::Result& result) {
  return fmt::format("{}\n{}\n{}{}\n{}\n{}\n{}{}", headline(result), layer_table(result),
                     window_table(result), bound_table(result), stream_table(result),
                     cause_table(result.total), core_table(result), totals(result));
}

}  // namespace stridesim::report
