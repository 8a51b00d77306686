// Workloads that share a design at their own rates.
#include <random>

#include "studies/sweep/design.hpp"
#include "tests/support/expect.hpp"

namespace stridesim::studies::sweep {
namespace {

TEST(SweepRates, WhatIsAmbiguousIsRefused) {
  const auto reading = [](const char* text) { return [text] { parse_sweep(text, ""); }; };
  EXPECT_THAT(reading("workloads: [{workload: strided, fps: 1}, resnet18]"),
              test::Refuses("for every workload"));
  EXPECT_THAT(reading("workloads: [{workload: strided, fps: 1}, {workload: strided, fps: 2}]"),
              test::Refuses("twice"));
  EXPECT_THAT(reading("workloads: [{workload: strided, fps: 0}]"), test::Refuses("above 0"));
  EXPECT_THAT(reading("workloads: [{workload: strided, fsp: 1}]"), test::Refuses("fsp"));
  EXPECT_THAT(reading("{workloads: [strided], goal: {max_average_watts: 1}}"),
              test::Refuses("rate"));
  EXPECT_THAT(reading("{workloads: [strided], goal: {minimise: average_watts}}"),
              test::Refuses("rate"));
  EXPECT_THAT(reading("{workloads: [strided], prune: true}"), test::Refuses("goal"));
}

/// A design of 2 mm² that idles at 0.1 W.
struct MadeUpRuns : testing::Test {
  Sweep sweep = parse_sweep("workloads: [strided]", "");
  Choices choices{sweep, sweep.point(0)};

  MadeUpRuns() {
    choices.area_mm2 = 2;
    choices.idle_watts = 0.1;
  }

  void add(std::size_t workload, double time_ms, double energy_mj) {
    choices.runs.resize(workload + 1);
    choices.runs[workload].push_back({.workload = workload,
                                      .time_ms = time_ms,
                                      .fps = 1000 / time_ms,
                                      .watts = energy_mj / time_ms,
                                      .energy_mj = energy_mj});
  }
};

TEST_F(MadeUpRuns, DutyAndAveragePowerCountThePauses) {
  add(0, 10, 8);
  add(1, 5, 2);
  const Goal goal{.max_area_mm2 = 2.4, .max_average_watts = 0.5, .rates = {30, 60}};
  const Design design = best_design(choices, goal);
  EXPECT_DOUBLE_EQ(design.duty, 0.3 + 0.3);
  EXPECT_DOUBLE_EQ(design.average_watts, 0.24 + 0.12 + 0.4 * 0.1);
  EXPECT_NEAR(design.least_margins().at(1).share(), 0.2, 1e-12);
  EXPECT_TRUE(design.rank.meets_goal());

  // An estimate that is 20% too low is 0.8 of the truth.
  const Design worse = best_design(choices, goal, Estimates::too_low);
  EXPECT_DOUBLE_EQ(worse.area_mm2, 2.5);
  EXPECT_DOUBLE_EQ(worse.duty, 0.6 / 0.95);
  EXPECT_NEAR(worse.average_watts, (0.36 / 0.95 + (1 - 0.6 / 0.95) * 0.1) / 0.75, 1e-12);
  EXPECT_EQ(worse.misses().size(), 2);
}

TEST_F(MadeUpRuns, OnlyTheWorkloadThatSavesMostMayRunSlowly) {
  add(0, 4, 10);
  add(0, 5.5, 9);
  add(1, 4, 10);
  add(1, 5.5, 7);
  // Either slow run leaves a duty of 0.95, and both make it 1.1.
  const Design design =
      best_design(choices, {.minimise = Criterion::average_watts, .rates = {100, 100}});
  EXPECT_EQ(design.workloads[0].time_ms, 4);
  EXPECT_EQ(design.workloads[1].time_ms, 5.5);
}

TEST_F(MadeUpRuns, NoCombinationOfRunsIsBetterThanTheChosen) {
  std::mt19937 random(1);
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  for (std::size_t trial = 0; trial < 200; ++trial) {
    choices.runs.clear();
    for (std::size_t run = 0; run < 9; ++run) add(run / 3, between(1, 6), between(1, 6));
    const Goal goal{.max_watts = between(1, 4),
                    .max_average_watts = between(0.5, 1.5),
                    .minimise = all_of<Criterion>()[trial % kCount<Criterion>],
                    .rates = {between(50, 150), between(50, 150), between(50, 150)}};
    std::vector<Rank> ranks;
    for (std::size_t i = 0; i < 27; ++i) {
      Choices one = choices;
      one.runs = {{choices.runs[0][i % 3]}, {choices.runs[1][i / 3 % 3]}, {choices.runs[2][i / 9]}};
      ranks.push_back(best_design(one, goal).rank);
    }
    EXPECT_TRUE(best_design(choices, goal).rank == std::ranges::min(ranks)) << trial;
  }
}

}  // namespace
}  // namespace stridesim::studies::sweep
