#include "studies/verdict.hpp"

#include "studies/noise.hpp"
#include "tests/support/expect.hpp"

namespace stridesim::studies {
namespace {

using testing::ElementsAre;

/// The baselines' cycles, in all and on the rewritten layer.
constexpr int64_t kWhole = 1'000'000;
constexpr int64_t kOwn = 100'000;

/// Takes so many cycles more than the baselines on the rewritten layer, and on the other.
Variant slower_by(const std::string& name, int64_t own, int64_t other = 0) {
  return {name,
          {.hardware = {.energy_dram_pj_per_bit = 8,
                        .energy_register_pj = 0,
                        .energy_leakage_mw_per_mm2 = 0},
           .total = {.cycles = kWhole + own + other, .dram_read_bytes = kWhole},
           .layers = {{{"down", "Conv", 0, name}, {.cycles = kOwn + own}},
                      {{"last", "Gemm"}, {.cycles = kWhole - kOwn + other}}}}};
}

Comparison beside_references(std::vector<Variant> variants) {
  variants.insert(variants.begin(), {slower_by("reference", 0), slower_by("reference-skip", 0)});
  return {.variants = variants};
}

Standing standing_for(const Variant& variant) {
  return verdict_of(beside_references({variant})).standings.at(variant.name).reference;
}

TEST(ComparisonVerdict, ADifferenceCountsFromTheNoiseUp) {
  const int64_t noise = noise_cycles(kWhole);
  for (const int64_t sign : {1, -1}) {
    const Standing below = standing_for(slower_by("fused", 0, sign * (noise - 1)));
    EXPECT_FALSE(below.cycles.is_significant);
    EXPECT_FALSE(below.other_cycles.is_significant);  // Its noise is the whole network's too.
    const Standing at = standing_for(slower_by("fused", 0, sign * noise));
    EXPECT_TRUE(at.cycles.is_significant);
    EXPECT_TRUE(at.other_cycles.is_significant);
    EXPECT_FALSE(at.rewritten_cycles.is_significant);
  }
}

TEST(ComparisonVerdict, SplitsTheRewrittenLayersFromTheOthers) {
  const Standing standing = standing_for(slower_by("fused", 7, -50'000));
  EXPECT_EQ(standing.cycles.difference(), -49'993);
  EXPECT_EQ(standing.other_cycles.difference(), -50'000);
  EXPECT_EQ(standing.rewritten_cycles.difference(), 7);
  EXPECT_TRUE(standing.rewritten_cycles.is_significant);
}

TEST(ComparisonVerdict, EnergyHasANoiseOfItsOwn) {
  Variant variant = slower_by("fused", 0);
  const auto noise_bytes = static_cast<int64_t>(kEnergyNoiseShare * kWhole);
  variant.result.total.dram_read_bytes += noise_bytes / 2;
  EXPECT_FALSE(standing_for(variant).energy_pj.is_significant);
  variant.result.total.dram_read_bytes += noise_bytes;
  EXPECT_TRUE(standing_for(variant).energy_pj.is_significant);
}

TEST(ComparisonVerdict, ATieGoesByTheOrderOfTheMethods) {
  const int64_t noise = noise_cycles(kWhole);
  const Verdict verdict = verdict_of(
      beside_references({slower_by("auto", 0), slower_by("inflate", 1), slower_by("slice", 2),
                         slower_by("fused", noise - 1), slower_by("subsample", noise)}));
  EXPECT_THAT(verdict.fastest, ElementsAre("fused", "slice", "inflate", "auto"));
}

TEST(ComparisonVerdict, AWrongLoweringIsNotRecommendedOverARightOne) {
  Comparison comparison = beside_references({slower_by("fused", 0), slower_by("slice", kWhole)});
  comparison.values = ValueCheck{.mismatches = {{.variant = "fused"}}};
  EXPECT_THAT(verdict_of(comparison).fastest, ElementsAre("slice"));
  comparison.values->mismatches.push_back({.variant = "slice"});
  EXPECT_THAT(verdict_of(comparison).fastest, ElementsAre("fused"));
}

}  // namespace
}  // namespace stridesim::studies
