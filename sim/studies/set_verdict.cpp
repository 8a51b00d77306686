#include "studies/set_verdict.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "isa/cost/area.hpp"
#include "studies/noise.hpp"
#include "studies/verdict.hpp"

namespace stridesim::studies {
namespace {

Ratios summarised(std::vector<double> by_workload, std::span<const std::size_t> rewritten) {
  Ratios ratios{std::move(by_workload)};
  if (rewritten.empty()) return ratios;
  const auto ratio = [&](std::size_t index) { return ratios.by_workload[index]; };
  double log_sum = 0;
  for (const std::size_t index : rewritten) log_sum += std::log(ratio(index));
  ratios.mean = std::exp(log_sum / static_cast<double>(rewritten.size()));
  ratios.worst = std::ranges::max(rewritten, {}, ratio);
  return ratios;
}

/// None unless the lowering ran every workload.
std::optional<SetStanding> set_standing(std::span<const Comparison> comparisons,
                                        std::span<const std::size_t> rewritten,
                                        const std::string& lowering) {
  const auto ratio = [](const auto& change) {
    return change.baseline > 0
               ? static_cast<double>(change.value) / static_cast<double>(change.baseline)
               : 1;
  };
  std::vector<double> cycles;
  std::vector<double> energy;
  for (const Comparison& comparison : comparisons) {
    if (std::ranges::count(comparison.variants, lowering, &Variant::name) == 0) return std::nullopt;
    const Standing faster = verdict_of(comparison).against_faster(lowering);
    cycles.push_back(ratio(faster.cycles));
    energy.push_back(ratio(faster.energy_pj));
  }
  return SetStanding{summarised(std::move(cycles), rewritten),
                     summarised(std::move(energy), rewritten)};
}

/// With any stride logic that some workload's run has.
double serving_area_mm2(std::span<const Comparison> comparisons, const std::string& variant) {
  isa::Hardware design = comparisons.front().variant(variant).result.hardware;
  for (const Comparison& comparison : comparisons) {
    const isa::Hardware& own = comparison.variant(variant).result.hardware;
    design.slice_enabled = design.slice_enabled || own.slice_enabled;
    design.conv_large_stride = std::max(design.conv_large_stride, own.conv_large_stride);
  }
  return isa::estimate_area_mm2(design);
}

bool is_ever_wrong(std::span<const Comparison> comparisons, const std::string& lowering) {
  return std::ranges::any_of(comparisons, [&](const Comparison& comparison) {
    return comparison.values &&
           std::ranges::count(comparison.values->mismatches, lowering, &Mismatch::variant) > 0;
  });
}

}  // namespace

SetVerdict set_verdict_of(std::span<const Comparison> comparisons) {
  SetVerdict verdict;
  for (std::size_t i = 0; i < comparisons.size(); ++i) {
    verdict.has_values = verdict.has_values && comparisons[i].values;
    if (comparisons[i].has_mismatch()) verdict.mismatched.push_back(i);
    if (!verdict_of(comparisons[i]).rewritten_layers.empty()) verdict.rewritten.push_back(i);
  }
  std::vector<std::string> all;
  std::vector<std::string> right;
  for (const Variant& variant : comparisons.front().lowered()) {
    const std::optional<SetStanding> standing =
        set_standing(comparisons, verdict.rewritten, variant.name);
    if (!standing) continue;
    verdict.standings[variant.name] = *standing;
    all.push_back(variant.name);
    if (!is_ever_wrong(comparisons, variant.name)) right.push_back(variant.name);
  }
  for (const Variant& variant : comparisons.front().variants) {
    if (variant.name.starts_with("reference") || verdict.standings.contains(variant.name))
      verdict.areas_mm2[variant.name] = serving_area_mm2(comparisons, variant.name);
  }
  const std::vector<std::string>& candidates = right.empty() ? all : right;
  if (candidates.empty()) return verdict;
  const auto mean = [&](const std::string& name) { return verdict.standings.at(name).cycles.mean; };
  const double least = mean(*std::ranges::min_element(candidates, {}, mean));
  verdict.best = *std::ranges::find_if(
      candidates, [&](const std::string& name) { return mean(name) - least < kNoiseShare; });
  return verdict;
}

}  // namespace stridesim::studies
