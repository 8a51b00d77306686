#include "report/rates_text.hpp"

#include <fmt/core.h>

#include <cmath>

#include "report/layout.hpp"
#include "runner/rates.hpp"

namespace stridesim::report {

std::string figure_text(double figure) {
  const bool is_whole = figure >= 999.5 && figure < 1e18;
  return is_whole ? grouped(std::llround(figure)) : fmt::format("{:.3g}", figure);
}

std::string rates_table(const studies::Comparison& comparison) {
  Table table(1);
  table.add({"", "Frames/s", "Watts", "TOPS", "TOPS/W", "DRAM GB/s"});
  for (const auto& [name, result, needs] : comparison.variants) {
    const runner::Rates rates = runner::rates_of(result.total, result.hardware);
    table.add({name, figure_text(rates.fps), figure_text(rates.watts), figure_text(rates.tops),
               figure_text(rates.tops_per_watt), figure_text(rates.dram_gb_per_s)});
  }
  return table.text();
}

}  // namespace stridesim::report
