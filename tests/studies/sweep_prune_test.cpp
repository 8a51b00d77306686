// A pruned sweep beside the whole one.
#include <gmock/gmock.h>

#include <random>

#include "studies/sweep/bounds.hpp"
#include "studies/sweep/decision.hpp"
#include "tests/support/scratch.hpp"

namespace stridesim::studies::sweep {
namespace {

struct PrunedSweep : testing::Test {
  test::Scratch scratch;
  // The first layer of `thin` makes fewer pixels under some lowerings of the second.
  std::string thin = scratch.write(
      "thin.yaml",
      "{inputs: {x: [1, 16, 16, 16]}, layers: [{op: Conv, filters: 16, kernel: 1}, {op: Conv, "
      "filters: 32, kernel: 1, stride: 2}, {op: Conv, filters: 32, kernel: 3, pad: 1}]}");
  std::string plain = scratch.write(
      "plain.yaml", "{inputs: {x: [1, 24, 12, 12]}, layers: [{op: Conv, filters: 24, kernel: 3}]}");
  Sweep sweep;
  std::vector<Workload> workloads;

  void ask(const std::string& keys) {
    sweep = parse_sweep("{workloads: [thin.yaml, plain.yaml], trials: false, " + keys + "}",
                        scratch.path(""));
    workloads = load_workloads(sweep);
  }

  Store store_in(const std::string& folder) const {
    return {sweep, workloads, scratch.path(folder)};
  }

  GoalDecision decide_whole(const Store& store) const {
    compute(sweep, workloads, store, take_census(sweep, store));
    return decide(sweep, store);
  }

  /// Its limits are near the figures of some design, so that they are met about as often as not.
  Goal random_goal(std::mt19937& random, const Design& typical) const {
    const auto near = [&](double figure) {
      return figure * std::exp2(std::uniform_real_distribution(-1.5, 1.5)(random));
    };
    const auto perhaps = [&](double figure) {
      return random() % 2 == 0 ? std::optional(near(figure)) : std::nullopt;
    };
    Goal goal{perhaps(typical.least_fps()), perhaps(typical.most_watts()),
              perhaps(typical.area_mm2)};
    goal.minimise = all_of<Criterion>()[random() % kCount<Criterion>];
    if (goal.minimise != Criterion::average_watts && random() % 2 == 0) return goal;
    for (const Performance& run : typical.workloads) goal.rates.push_back(near(run.fps / 2));
    goal.max_average_watts = perhaps(typical.most_watts());
    return goal;
  }

  static void expect_no_other_claims(const GoalDecision& pruned, const GoalDecision& whole) {
    ASSERT_FALSE(pruned.leaders.empty());
    for (std::size_t i = 0; i < pruned.leaders.size(); ++i)
      EXPECT_TRUE(pruned.leaders[i].rank == whole.leaders.at(i).rank) << i;
    EXPECT_FALSE(pruned.pruning.is_open[Estimates::right]);
    for (const Estimates estimates : all_of<Estimates>()) {
      EXPECT_TRUE(pruned.pruning.is_open[estimates] ||
                  pruned.winners[estimates] == whole.winners[estimates]);
    }
    EXPECT_TRUE(pruned.pruning.best_beaten || pruned.meeting == whole.meeting);
  }
};

TEST_F(PrunedSweep, NoRunBeatsItsBounds) {
  for (const std::string lowerings : {"auto", "inflate", "subsample, fused"}) {
    ask("objective: energy, lowerings: [" + lowerings +
        "], axes: {conv.rows + memory.device + weights.sparsity: [[8, ddr4-3200, '1:1'], "
        "[64, none, '2:4'], [32, lpddr4-3200-x32, '1:1']], conv.sparse_speedup: 2}");
    const Store store = store_in("out");
    compute(sweep, workloads, store, take_census(sweep, store));
    for (int64_t index = 0; index < sweep.point_count(); ++index) {
      const Point point = sweep.point(index);
      const Performance run = performance_of(point, store.find(point).total);
      const Performance least =
          least_performance(point, least_counters(sweep, workloads[point.workload], point));
      EXPECT_THAT(least.time_ms, testing::AllOf(testing::Gt(0), testing::Le(run.time_ms)));
      EXPECT_LE(least.energy_mj, run.energy_mj);
      EXPECT_LE(least.watts, run.watts);
    }
  }
}

TEST_F(PrunedSweep, GivesTheWholeSweepsAnswerToRandomGoals) {
  // Rows and columns tie in area, the repeated clock ties in all, and 64 bytes run nothing.
  ask("goal: {minimise: time}, lowerings: [auto, inflate], axes: {conv.rows: [0, 8, 32], "
      "conv.cols: [8, 32], clock.mhz + sram.bytes: [[300, 64KiB], [900, 64KiB], [900, 64KiB], "
      "[900, 1MiB], [900, 64]]}");
  const Store store = store_in("out");
  decide_whole(store);
  const Design typical = best_design(find_design(sweep, store, 16).choices.value(), Goal());
  std::mt19937 random(2);
  int met = 0;
  int64_t left_out = 0;
  for (int trial = 0; trial < 40; ++trial) {
    SCOPED_TRACE(trial);
    sweep.goal = random_goal(random, typical);
    const GoalDecision whole = decide_whole(store);
    const GoalDecision pruned = decide(sweep, store, compute_pruned(sweep, workloads, store));
    expect_no_other_claims(pruned, whole);
    met += whole.meeting > 0 ? 1 : 0;
    left_out += whole.designs - std::ranges::count(pruned.pruning.fates, Pruning::Fate::kept);
  }
  EXPECT_THAT(met, testing::AllOf(testing::Gt(5), testing::Lt(35)));
  EXPECT_GT(left_out, 40 * 4);
}

TEST_F(PrunedSweep, KeepsTheSameDesignsWithAnyWorkersAndAnyStore) {
  ask("goal: {min_fps: 50000}, axes: {conv.rows: [4, 8, 16, 32], conv.cols: [4, 8, 16, 32]}");
  const Pruning fresh = compute_pruned(sweep, workloads, store_in("fresh"), {.workers = 1});
  EXPECT_LE(std::ranges::count(fresh.fates, Pruning::Fate::kept), 4);
  const Store store = store_in("resumed");
  compute(sweep, workloads, store, take_census(sweep, store, {1, 3}));
  EXPECT_EQ(compute_pruned(sweep, workloads, store, {.workers = 3}).fates, fresh.fates);
}

}  // namespace
}  // namespace stridesim::studies::sweep
