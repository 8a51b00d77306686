#include "report/silicon.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.hpp"
#include "report/layout.hpp"
#include "runner/figures.hpp"

namespace stridesim::report {
namespace {

using studies::Variant;

double area_mm2(const Variant& variant) {
  return runner::estimate_area_mm2(variant.result.hardware);
}

double energy_pj(const Variant& variant) {
  return estimate_energy(variant.result.total, variant.result.hardware).total_pj();
}

double percent_above(double value, double base) { return base == 0 ? 0 : 100 * (value / base - 1); }

std::string change_of(double value, double base) {
  return value == base ? "=" : fmt::format("{:+.2f}%", percent_above(value, base));
}

/// "0.12% more energy". A difference that rounds to nothing is none.
std::string more_or_less(double value, double base, std::string_view less, std::string_view noun) {
  const double percent = percent_above(value, base);
  if (std::abs(percent) < 0.005) return fmt::format("the same {}", noun);
  return fmt::format("{:.2f}% {} {}", std::abs(percent), percent > 0 ? "more" : less, noun);
}

std::string against(const Variant& lowered, const Variant& native) {
  const double added_mm2 = area_mm2(lowered) - area_mm2(native);
  const double percent = percent_above(area_mm2(lowered), area_mm2(native));
  const std::string area =
      std::abs(percent) < 0.005
          ? "saves no area"
          : fmt::format("{} {:.4f} mm² ({:.2f}%)", added_mm2 > 0 ? "adds" : "saves",
                        std::abs(added_mm2), std::abs(percent));
  return fmt::format(
      "Dropping the stride logic of {} for {} {}, and takes {} and {}{}.", native.name,
      lowered.name, area,
      more_or_less(static_cast<double>(lowered.result.total.cycles),
                   static_cast<double>(native.result.total.cycles), "fewer", "cycles"),
      more_or_less(energy_pj(lowered), energy_pj(native), "less", "energy"),
      percent >= 0.005 ? ": the native logic is the smaller" : "");
}

}  // namespace

const Variant& best_lowering(const studies::Comparison& comparison) {
  return *std::ranges::min_element(comparison.lowered(), {}, [](const Variant& variant) {
    return std::pair(variant.result.total.cycles, area_mm2(variant));
  });
}

std::string stride_hardware(const isa::Hardware& hardware) {
  std::vector<std::string_view> parts;
  if (hardware.conv_large_stride != isa::LargeStride::none)
    parts.push_back(name_of(hardware.conv_large_stride));
  if (hardware.slice_enabled) parts.emplace_back("slice unit");
  return parts.empty() ? "none" : joined(parts, ", ");
}

std::string silicon_table(const studies::Comparison& comparison) {
  const Variant& skip = comparison.reference_skip();
  Table table(2);
  table.add(
      {"", "Stride logic", "Cycles", "vs skip", "Energy, mJ", "vs skip", "Area, mm²", "vs skip"});
  for (const Variant& variant : comparison.variants) {
    const int64_t cycles = variant.result.total.cycles;
    table.add(
        {variant.name, stride_hardware(variant.result.hardware), grouped(cycles),
         change(cycles, skip.result.total.cycles), fmt::format("{:#.4g}", energy_pj(variant) / 1e9),
         change_of(energy_pj(variant), energy_pj(skip)), fmt::format("{:.4f}", area_mm2(variant)),
         change_of(area_mm2(variant), area_mm2(skip))});
  }
  return table.text();
}

std::string silicon_verdict(const studies::Comparison& comparison) {
  const Variant& best = best_lowering(comparison);
  return against(best, comparison.reference()) + " " + against(best, comparison.reference_skip()) +
         (best.result.hardware.slice_enabled
              ? " To try it without a slice unit, add --set slice.enabled=false."
              : "");
}

}  // namespace stridesim::report
