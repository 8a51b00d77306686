#include "report/silicon.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/text.hpp"
#include "report/change_text.hpp"
#include "report/layout.hpp"

namespace stridesim::report {
namespace {

std::string_view needs_of(const isa::Hardware& hardware) {
  if (hardware.conv_large_stride != isa::LargeStride::none) {
    return hardware.slice_enabled ? "native strides and a slice unit" : "native strides";
  }
  return hardware.slice_enabled ? "a slice unit in place of native strides"
                                : "neither native strides nor a slice unit";
}

/// "0.52% more energy".
std::string more_or_less(const studies::Change<double>& figure, std::string_view noun) {
  if (!figure.is_significant) return fmt::format("no difference in {}", noun);
  return fmt::format("{} {} {}", percent_apart(figure), figure.difference() > 0 ? "more" : "less",
                     noun);
}

std::string trade_against(const studies::Standing& standing) {
  const studies::Change<double>& area = standing.area_mm2;
  return fmt::format(
      "Against {}, that means {}{} and {}.", standing.baseline, more_or_less(area, "area"),
      area.is_significant ? fmt::format(" ({:.4f} mm²)", std::abs(area.difference())) : "",
      more_or_less(standing.energy_pj, "energy"));
}

}  // namespace

std::string stride_hardware(const isa::Hardware& hardware) {
  std::vector<std::string_view> parts;
  if (hardware.conv_large_stride != isa::LargeStride::none)
    parts.push_back(name_of(hardware.conv_large_stride));
  if (hardware.slice_enabled) parts.emplace_back("slice unit");
  return parts.empty() ? "none" : joined(parts, ", ");
}

std::string silicon_table(const studies::Comparison& comparison, const studies::Verdict& verdict) {
  Table table(2);
  table.add({"", "", "", "Energy vs", "", "Area vs"});
  table.add({"", "Stride logic", "Energy, mJ", "reference-skip", "Area, mm²", "reference-skip"});
  for (const auto& [name, result] : comparison.variants) {
    const studies::Standing& standing = verdict.standings.at(name).reference_skip;
    table.add({name, stride_hardware(result.hardware),
               fmt::format("{:#.4g}", standing.energy_pj.value / 1e9),
               change_cell(standing.energy_pj), fmt::format("{:.4f}", standing.area_mm2.value),
               change_cell(standing.area_mm2)});
  }
  return table.text();
}

std::string silicon_verdict(const studies::Comparison& comparison,
                            const studies::Verdict& verdict) {
  const isa::Hardware& hardware = comparison.variant(verdict.best()).result.hardware;
  const auto& [dense, skip] = verdict.standings.at(verdict.best());
  return fmt::format("In silicon, {} needs {}. {} {}{}", verdict.best(), needs_of(hardware),
                     trade_against(dense), trade_against(skip),
                     hardware.slice_enabled
                         ? " To try it without a slice unit, add --set slice.enabled=false."
                         : "");
}

}  // namespace stridesim::report
