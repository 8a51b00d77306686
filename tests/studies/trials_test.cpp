#include "studies/trials.hpp"

#include <gmock/gmock.h>

#include "tests/support/networks.hpp"

namespace stridesim::studies {
namespace {

using testing::ElementsAre;

/// What the estimate says of a candidate, and what its simulation gives.
struct Entry {
  double estimated_cycles = 0;
  int64_t cycles = 0;
  int64_t dram_bytes = 0;
};

struct Choice {
  std::size_t winner = 0;
  std::vector<int64_t> simulated_cycles;
};

/// The candidates are one small schedule, with these figures in place of its own. The engine never
/// waits in any, so no cycles are down to chance.
Choice choose_among(const std::vector<Entry>& entries, Objective objective = Objective::cycles) {
  const isa::Hardware hardware{.energy_dram_pj_per_bit = 8,
                               .energy_gate_pj = 0,
                               .energy_register_pj = 0,
                               .energy_leakage_mw_per_mm2 = 0};
  const compiler::Request request{.hardware = hardware, .objective = objective};
  const compiler::Candidate real =
      compiler::candidates_for(test::network({1, 8, 8, 8}, {"op: Conv, filters: 8, kernel: 1"}),
                               request)
          .front();
  std::vector<compiler::Candidate> candidates;
  for (const Entry& entry : entries) {
    graph::Graph labelled = *real.lowered;
    labelled.origin = std::to_string(candidates.size());
    compiler::Candidate& candidate = candidates.emplace_back(real);
    candidate.lowered = std::make_shared<const graph::Graph>(std::move(labelled));
    candidate.estimated.cycles = candidate.estimated.layers.at(0).cycles = entry.estimated_cycles;
    candidate.estimated.energy_pj = as_real(entry.dram_bytes) * 64;
  }
  Choice choice;
  const Trial best = best_of(candidates, request, [&](const isa::Program& program) {
    const Entry& entry = entries.at(std::stoul(program.workload));
    choice.simulated_cycles.push_back(entry.cycles);
    runner::Result result{.hardware = hardware};
    result.total.cycles = result.total.compute_cycles = entry.cycles;
    result.total.dram_read_bytes = entry.dram_bytes;
    result.layers.push_back({.counters = result.total});
    return result;
  });
  choice.winner = best.candidate - candidates.data();
  return choice;
}

TEST(Trials, OnlyACandidateThatMightWinIsSimulated) {
  // The second would gain less than a tie, and the third is slower. The fourth gains 1%.
  const Choice choice = choose_among(
      {{10'000, 10'000, 100}, {9'980, 9'980, 100}, {10'100, 10'100, 50}, {9'900, 9'900, 200}});
  EXPECT_THAT(choice.simulated_cycles, ElementsAre(10'000, 9'900));
  EXPECT_EQ(choice.winner, 3);
}

TEST(Trials, AnErrorBeyondTheEstimatesMarginIsNotHeldAgainstOthers) {
  // The margin is 40% of what is not the engine's own time, so nearly 4,000 cycles.
  EXPECT_EQ(choose_among({{10'000, 13'000, 100}, {10'000, 10'000, 100}}).winner, 0);
  EXPECT_EQ(choose_among({{10'000, 15'000, 100}, {10'000, 10'000, 100}}).winner, 1);
}

TEST(Trials, ATieGoesToTheLeastEnergy) {
  // 0.3% of the fastest is 30 cycles.
  EXPECT_EQ(choose_among({{10'000, 10'000, 100}, {10'020, 10'029, 90}}).winner, 1);
  EXPECT_EQ(choose_among({{10'000, 10'000, 100}, {10'020, 10'031, 90}}).winner, 0);
}

TEST(Trials, TheEnergyObjectiveTakesTheLeastEnergyHoweverSlow) {
  EXPECT_EQ(choose_among({{10'000, 10'000, 100}, {30'000, 30'000, 99}, {9'000, 9'000, 101}},
                         Objective::energy)
                .winner,
            1);
}

}  // namespace
}  // namespace stridesim::studies
