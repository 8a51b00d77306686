#include "report/silicon.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "isa/cost/area.hpp"
#include "report/change_text.hpp"
#include "report/layout.hpp"
#include "report/limit_text.hpp"

namespace stridesim::report {
namespace {

/// Below this share, a difference in area is no reason to choose a design.
constexpr double kSlightAreaShare = 0.001;

std::string_view needs_of(const studies::Needs& needs) {
  const bool slices = is_needed(needs.slice_unit);
  if (is_needed(needs.native_strides)) {
    return slices ? "native strides and a slice unit" : "native strides but no slice unit";
  }
  return slices ? "a slice unit in place of native strides"
                : "neither native strides nor a slice unit";
}

/// The run that shows whether `logic` is needed, after a space.
std::string evidence_on(std::string_view logic, const std::optional<studies::Removal>& removal,
                        bool is_priced) {
  if (!removal || removal->cycles == removal->described_cycles) return "";
  if (!removal->cycles) return fmt::format(" It cannot run without {}.", logic);
  return fmt::format(" A run without {} takes {}, against {} on the hardware as described{}.",
                     logic, counted(*removal->cycles, "cycle"), grouped(removal->described_cycles),
                     is_priced && !removal->is_needed()
                         ? fmt::format("; the other figures here still include {}", logic)
                         : "");
}

/// "0.52% more energy".
std::string more_or_less(const studies::Change<double>& figure, std::string_view noun) {
  return fmt::format("{} {} {}", percent_apart(figure), figure.difference() > 0 ? "more" : "less",
                     noun);
}

double percent_change(const studies::Change<double>& area) {
  return 100 * area.difference() / area.baseline;
}

std::string area_phrase(const studies::Change<double>& area) {
  const double mm2 = std::abs(area.difference());
  if (mm2 >= kSlightAreaShare * area.baseline)
    return fmt::format("{} ({:.4f} mm²)", more_or_less(area, "area"), mm2);
  return fmt::format("nearly the same area ({} µm² {}, or {:.3f}%)",
                     grouped(std::llround(1e6 * mm2)), area.difference() > 0 ? "more" : "less",
                     std::abs(percent_change(area)));
}

/// After a space. It is empty if neither differs.
std::string trade_against(const studies::Standing& standing) {
  std::vector<std::string> parts;
  if (standing.area_mm2.is_significant) parts.push_back(area_phrase(standing.area_mm2));
  if (standing.energy_pj.is_significant)
    parts.push_back(more_or_less(standing.energy_pj, "energy"));
  if (parts.empty()) return "";
  return fmt::format(" Against {}, it has {}.", standing.baseline, in_prose(parts));
}

/// What the limits alone do to the area, after a space.
std::string area_of_limits(const isa::Hardware& hardware) {
  if (!hardware.has_window_limits()) return "";
  isa::Hardware unlimited = hardware;
  unlimited.remove_window_limits();
  const double mm2 = isa::estimate_area_mm2(hardware);
  const double unlimited_mm2 = isa::estimate_area_mm2(unlimited);
  if (mm2 == unlimited_mm2) return "";
  return fmt::format(" Against the same design without {}, it has {}.", limits_text(hardware),
                     area_phrase({mm2, unlimited_mm2, true}));
}

}  // namespace

std::string area_cell(const studies::Change<double>& area) {
  return area.is_significant ? fmt::format("{:+.3f}%", percent_change(area)) : change_cell(area);
}

std::optional<TimedLowering> fastest_without_slice_unit(const studies::Comparison& comparison) {
  std::vector<TimedLowering> runs;
  for (const studies::Variant& each : comparison.lowered()) {
    if (each.result.hardware.conv_large_stride != isa::LargeStride::none) continue;
    const std::optional<studies::Removal>& removal = each.needs.slice_unit;
    if (!removal) runs.push_back({each.name, each.result.total.cycles});
    if (removal && removal->cycles) runs.push_back({each.name, *removal->cycles});
  }
  if (runs.empty()) return std::nullopt;
  return std::ranges::min(runs, {}, &TimedLowering::cycles);
}

std::string needs_sentence(const studies::Comparison& comparison, const studies::Verdict& verdict) {
  const auto& [name, result, needs] = comparison.variant(verdict.best());
  std::string text = fmt::format("In silicon, {} needs {}.", name, needs_of(needs));
  const std::optional<TimedLowering> fastest = fastest_without_slice_unit(comparison);
  if (!is_needed(needs.slice_unit) || !fastest) return text;
  return text +
         fmt::format(" Without the unit, {} is the fastest, and takes {} cycles.", fastest->name,
                     more_or_fewer<int64_t>({fastest->cycles, needs.slice_unit->described_cycles}));
}

std::string stride_hardware(const studies::Variant& variant) {
  const isa::Hardware& hardware = variant.result.hardware;
  std::vector<std::string> parts;
  const auto add = [&](std::string_view logic, const std::optional<studies::Removal>& removal) {
    parts.push_back(fmt::format("{}{}", logic, removal && !removal->is_needed() ? " (spare)" : ""));
  };
  if (hardware.conv_large_stride != isa::LargeStride::none)
    add(name_of(hardware.conv_large_stride), variant.needs.native_strides);
  if (hardware.slice_enabled) add("slice unit", variant.needs.slice_unit);
  return parts.empty() ? "none" : joined(parts, ", ");
}

std::string silicon_table(const studies::Comparison& comparison, const studies::Verdict& verdict) {
  Table table(2);
  table.add({"", "", "", "Energy vs", "", "Area vs"});
  table.add({"", "Stride logic", "Energy, mJ", "reference-skip", "Area, mm²", "reference-skip"});
  for (const studies::Variant& variant : comparison.variants) {
    const studies::Standing& standing = verdict.standings.at(variant.name).reference_skip;
    table.add({variant.name, stride_hardware(variant),
               fmt::format("{:#.4g}", standing.energy_pj.value / 1e9),
               change_cell(standing.energy_pj), fmt::format("{:.4f}", standing.area_mm2.value),
               area_cell(standing.area_mm2)});
  }
  return table.text();
}

std::string silicon_verdict(const studies::Comparison& comparison,
                            const studies::Verdict& verdict) {
  const auto& [name, result, needs] = comparison.variant(verdict.best());
  const auto& [dense, skip] = verdict.standings.at(name);
  return fmt::format("In silicon, {} needs {}.{}{}{}{}{}", name, needs_of(needs),
                     evidence_on("the slice unit", needs.slice_unit, result.hardware.slice_enabled),
                     evidence_on("native strides", needs.native_strides,
                                 result.hardware.conv_large_stride != isa::LargeStride::none),
                     area_of_limits(result.hardware), trade_against(dense), trade_against(skip));
}

}  // namespace stridesim::report
