#include "studies/verdict.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "lowering/methods.hpp"
#include "runner/figures.hpp"
#include "studies/noise.hpp"

namespace stridesim::studies {
namespace {

/// Area has no noise, but a smaller share than this would be printed as 0.000%.
constexpr double kLeastAreaShare = 0.000005;

template <typename Number>
Change<Number> change_beyond(Number threshold, Number value, Number baseline) {
  return {value, baseline, value != baseline && std::abs(value - baseline) >= threshold};
}

std::vector<std::string> rewritten_layers_of(const Comparison& comparison) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const Variant& variant : comparison.lowered()) {
    for (const auto& [layer, counters] : variant.result.layers) {
      if (!layer.lowering.empty() && seen.insert(layer.name).second) names.push_back(layer.name);
    }
  }
  return names;
}

int64_t cycles_on(const std::set<std::string>& layers, const runner::Result& result) {
  int64_t cycles = 0;
  for (const auto& [layer, counters] : result.layers) {
    if (layers.contains(layer.name)) cycles += counters.cycles;
  }
  return cycles;
}

Standing standing_of(const runner::Result& result, const Variant& baseline,
                     const std::set<std::string>& rewritten) {
  const runner::Result& base = baseline.result;
  const int64_t noise = noise_cycles(base.total.cycles);
  const int64_t own = cycles_on(rewritten, result);
  const int64_t base_own = cycles_on(rewritten, base);
  const double energy_pj = estimate_energy(result.total, result.hardware).total_pj();
  const double base_pj = estimate_energy(base.total, base.hardware).total_pj();
  const double area_mm2 = isa::estimate_area_mm2(result.hardware);
  const double base_mm2 = isa::estimate_area_mm2(base.hardware);
  return {
      .baseline = baseline.name,
      .noise_cycles = noise,
      .cycles = change_beyond(noise, result.total.cycles, base.total.cycles),
      .rewritten_cycles = change_beyond<int64_t>(0, own, base_own),
      .other_cycles = change_beyond(noise, result.total.cycles - own, base.total.cycles - base_own),
      .energy_pj = change_beyond(kEnergyNoiseShare * base_pj, energy_pj, base_pj),
      .area_mm2 = change_beyond(kLeastAreaShare * base_mm2, area_mm2, base_mm2)};
}

/// The lowerings that may be recommended.
std::vector<const Variant*> contenders_of(const Comparison& comparison) {
  std::set<std::string> wrong;
  if (comparison.values) {
    for (const Mismatch& mismatch : comparison.values->mismatches) wrong.insert(mismatch.variant);
  }
  std::vector<const Variant*> all;
  std::vector<const Variant*> right;
  for (const Variant& variant : comparison.lowered()) {
    all.push_back(&variant);
    if (!wrong.contains(variant.name)) right.push_back(&variant);
  }
  return right.empty() ? all : right;
}

std::vector<std::string> fastest_of(const std::vector<const Variant*>& contenders) {
  const auto cycles = [](const Variant* variant) { return variant->result.total.cycles; };
  const int64_t least = cycles(std::ranges::min(contenders, {}, cycles));
  std::vector<std::string> names;
  for (const Variant* variant : contenders) {
    if (!change_beyond(noise_cycles(least), cycles(variant), least).is_significant) {
      names.push_back(variant->name);
    }
  }
  // `auto` is no method, so it is not found and comes last.
  std::ranges::sort(names, {}, [](std::string_view name) {
    return std::ranges::find(lowering::kMethods, name, &lowering::Method::name);
  });
  return names;
}

}  // namespace

Verdict verdict_of(const Comparison& comparison) {
  Verdict verdict{.rewritten_layers = rewritten_layers_of(comparison),
                  .fastest = fastest_of(contenders_of(comparison))};
  const std::set<std::string> rewritten(verdict.rewritten_layers.begin(),
                                        verdict.rewritten_layers.end());
  for (const auto& [name, result, needs] : comparison.variants) {
    verdict.standings[name] = {standing_of(result, comparison.reference(), rewritten),
                               standing_of(result, comparison.reference_skip(), rewritten)};
  }
  return verdict;
}

}  // namespace stridesim::studies
