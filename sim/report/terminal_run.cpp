#include <fmt/format.h>

#include <algorithm>

#include "report/layout.hpp"
#include "report/terminal.hpp"

namespace stridesim::report {
namespace {

using runner::Cause;
using runner::Counters;

constexpr int64_t kNameWidth = 28;
constexpr int64_t kOperatorWidth = 17;

std::string share(int64_t part, int64_t whole) {
  if (whole == 0) return "n/a";
  return fmt::format("{:.1f}%", 100 * static_cast<double>(part) / static_cast<double>(whole));
}

std::string_view main_cause(const Counters& counters) {
  if (counters.cycles == 0) return "";
  const auto cycles_of = [&](Cause cause) { return counters.cycle_causes[cause]; };
  return name_of(std::ranges::max(all_of<Cause>(), {}, cycles_of));
}

std::string layer_table(const runner::Result& result) {
  Table table(3);
  table.add({"Layer", "Operator", "Main cause", "Cycles", "DRAM bytes"});
  for (const auto& [layer, counters] : result.layers) {
    const std::string op = layer.lowering.empty() ? layer.op : layer.op + ", " + layer.lowering;
    table.add({fitted(layer.name, kNameWidth), fitted(op, kOperatorWidth),
               std::string(main_cause(counters)), grouped(counters.cycles),
               grouped(counters.dram_read_bytes + counters.dram_write_bytes)});
  }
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

std::string totals(const runner::Result& result) {
  const Counters& total = result.total;
  const double clock_mhz = result.hardware.clock_mhz;
  const double time_ms = static_cast<double>(total.cycles) / clock_mhz / 1000;
  Table table(2);
  table.add({"Lowering", fitted(result.lowering, kNameWidth)});
  table.add({"Cycles",
             fmt::format("{} ({:.4g} ms at {:g} MHz)", grouped(total.cycles), time_ms, clock_mhz)});
  table.add({"MACs", fmt::format("{} (the conv engine is busy in {} of the cycles)",
                                 grouped(total.macs), share(total.compute_cycles, total.cycles))});
  table.add({"DRAM", fmt::format("{} bytes read, {} written", grouped(total.dram_read_bytes),
                                 grouped(total.dram_write_bytes))});
  return table.text();
}

}  // namespace

std::string headline(const runner::Result& result) {
  const isa::Hardware& hardware = result.hardware;
  return paragraph(fmt::format("{} in {} on a {}×{} array with {} bytes of SRAM", result.workload,
                               result.precision, hardware.conv_rows, hardware.conv_cols,
                               grouped(hardware.sram_bytes)));
}

std::string to_text(const runner::Result& result) {
  return fmt::format("{}\n{}\n{}\n{}", headline(result), layer_table(result),
                     cause_table(result.total), totals(result));
}

}  // namespace stridesim::report
