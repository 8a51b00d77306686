// Which of its two schedules a point of a sweep is judged by.
#include <gmock/gmock.h>

#include <cmath>

#include "isa/cost/prices.hpp"
#include "studies/sweep/compute.hpp"
#include "studies/sweep/decision.hpp"
#include "tests/support/scratch.hpp"

namespace stridesim::studies::sweep {
namespace {

/// One point, whose runs are made up. Its clock is 1 GHz.
struct SweepObjectives : testing::Test {
  test::Scratch scratch;
  std::string network = scratch.write(
      "net.yaml", "{inputs: {x: [1, 8, 9, 9]}, layers: [{op: Conv, filters: 8, kernel: 1}]}");
  Sweep sweep = parse_sweep("workloads: [net.yaml]", scratch.path(""));
  Store store{sweep, load_workloads(sweep), scratch.path("out")};

  void ask(const std::string& keys) {
    sweep = parse_sweep("{workloads: [net.yaml], " + keys + "}", scratch.path(""));
  }

  Point point_for(Objective objective) const {
    Point point = sweep.point(0);
    point.objective = objective;
    return point;
  }

  /// Stores a run of about these rates. Leakage and the rest add less than 2 W.
  /// Its lower bound allows 1.25 times the speed.
  void save(Objective objective, int64_t fps, double watts) const {
    const double dram_pj = isa::Prices(sweep.hardware).dram.read_pj_per_byte;
    Record record{Status::ok, ""};
    record.total.cycles = 1'000'000'000 / fps;
    record.lower_bound_cycles = 800'000'000 / fps;
    record.total.dram_read_bytes = std::llround(watts / as_real(fps) * 1e12 / dram_pj);
    store.save(point_for(objective), record);
  }

  bool needs_a_run(const std::string& keys) {
    ask(keys);
    return !take_census(sweep, store).unfinished.empty();
  }

  Objective chosen(const std::string& goal) {
    ask("goal: {" + goal + "}");
    return decide(sweep, store).leaders.at(0).workloads.at(0).objective;
  }
};

TEST_F(SweepObjectives, TheSecondScheduleIsMadeOnlyWhereItCouldHelp) {
  save(Objective::cycles, 1000, 100);
  EXPECT_FALSE(needs_a_run("goal: {min_fps: 500, max_watts: 200}"));
  EXPECT_TRUE(needs_a_run("goal: {min_fps: 500, max_watts: 50}"));
  EXPECT_FALSE(needs_a_run("goal: {min_fps: 500, max_watts: 50}, objective: cycles"));
  EXPECT_TRUE(needs_a_run("goal: {minimise: energy}"));
  EXPECT_TRUE(needs_a_run("goal: {minimise: watts}"));
  EXPECT_TRUE(needs_a_run("goal: {minimise: time}"));
  EXPECT_FALSE(needs_a_run("goal: {min_fps: 2000, minimise: energy}"));
  // It misses either way, but may come nearer if power is its worst miss.
  EXPECT_TRUE(needs_a_run("goal: {min_fps: 1500, max_watts: 50}"));
  EXPECT_FALSE(needs_a_run("goal: {min_fps: 3000, max_watts: 50}"));
  EXPECT_FALSE(needs_a_run("goal: {max_area_mm2: 0.001, max_watts: 50}"));
  EXPECT_TRUE(needs_a_run("objective: energy"));
}

TEST_F(SweepObjectives, AMissOfSpeedGetsASecondScheduleUnlessTheLowerBoundRulesItOut) {
  save(Objective::cycles, 1000, 100);
  EXPECT_TRUE(needs_a_run("goal: {min_fps: 1250}"));
  EXPECT_FALSE(needs_a_run("goal: {min_fps: 1251}"));
  EXPECT_TRUE(needs_a_run("goal: {min_fps: 1200, max_watts: 95}"));
  EXPECT_FALSE(needs_a_run("goal: {min_fps: 1200, max_area_mm2: 0.001}"));

  save(Objective::energy, 1100, 100);
  EXPECT_EQ(chosen("min_fps: 1050"), Objective::energy);
  EXPECT_EQ(decide(sweep, store).meeting, 1);
  EXPECT_EQ(chosen("minimise: time"), Objective::energy);
}

TEST_F(SweepObjectives, TheLowerBoundHoldsForEveryLoweringThatIsOpen) {
  // On 32 × 32 cells, a layer of 32 channels and filters takes a cycle for each tap of each pixel.
  // Both layers make 8 × 8 pixels. The second has 3 × 3 taps, and the first has 2 × 2 if inflated.
  scratch.write("net.yaml",
                "{inputs: {x: [1, 32, 16, 16]}, layers: [{op: Conv, filters: 32, kernel: 1, "
                "stride: 2}, {op: Conv, filters: 32, kernel: 3, pad: 1}]}");
  const auto bound_under = [&](const std::string& lowering) {
    ask("lowerings: [" + lowering + "], axes: {memory.channels: [16]}");
    const std::vector<Workload> workloads = load_workloads(sweep);
    const Store own(sweep, workloads, scratch.path("own"));
    compute(sweep, workloads, own, take_census(sweep, own));
    return own.find(sweep.point(0)).lower_bound_cycles;
  };
  EXPECT_EQ(bound_under("inflate"), 64 * (4 + 9));
  EXPECT_EQ(bound_under("auto"), 64 * 9);
}

TEST_F(SweepObjectives, ADesignIsJudgedByTheScheduleThatServesTheGoal) {
  save(Objective::cycles, 1000, 100);
  save(Objective::energy, 800, 60);
  EXPECT_EQ(chosen("max_watts: 200"), Objective::cycles);
  EXPECT_EQ(chosen("min_fps: 700, max_watts: 80"), Objective::energy);
  EXPECT_EQ(decide(sweep, store).meeting, 1);
  EXPECT_EQ(chosen("minimise: energy"), Objective::energy);
  EXPECT_EQ(chosen("min_fps: 900, minimise: energy"), Objective::cycles);
  // Neither meets these. The misses are 100 / 80 or 900 / 800, and 100 / 95 or 900 / 800.
  EXPECT_EQ(chosen("min_fps: 900, max_watts: 80"), Objective::energy);
  EXPECT_EQ(chosen("min_fps: 900, max_watts: 95"), Objective::cycles);

  save(Objective::energy, 800, 110);
  EXPECT_EQ(chosen("minimise: watts"), Objective::cycles);
}

TEST_F(SweepObjectives, TheScheduleForEnergyMustKeepUpWithTheRate) {
  const auto at_rate = [&](const std::string& fps) {
    sweep = parse_sweep(
        "{workloads: [{workload: net.yaml, fps: " + fps + "}], goal: {minimise: average_watts}}",
        scratch.path(""));
    return choose_run(sweep, store, 0);
  };
  save(Objective::cycles, 1000, 100);
  EXPECT_TRUE(at_rate("1200").lacking);
  EXPECT_FALSE(at_rate("1300").lacking);  // The lower bound rules it out.
  save(Objective::energy, 800, 60);
  EXPECT_EQ(at_rate("700").point.objective, Objective::energy);
  EXPECT_EQ(at_rate("900").point.objective, Objective::cycles);
}

TEST_F(SweepObjectives, ASecondScheduleThatCrashedLeavesTheDesignUnfinished) {
  save(Objective::cycles, 1000, 100);
  store.save(point_for(Objective::energy), {Status::crashed, "killed"});
  EXPECT_EQ(chosen("max_watts: 80"), Objective::cycles);
  EXPECT_EQ(decide(sweep, store).unfinished, 1);
  EXPECT_EQ(take_census(sweep, store).first_unfinished, "killed");
}

TEST_F(SweepObjectives, OneCallMakesBothSchedulesAndTheReferenceOfTheChosen) {
  ask("goal: {max_watts: 80}, reference: skip");
  save(Objective::cycles, 1000, 100);
  compute(sweep, load_workloads(sweep), store, take_census(sweep, store));
  EXPECT_THAT(take_census(sweep, store).unfinished, testing::IsEmpty());
  EXPECT_EQ(choose_run(sweep, store, 0).point.objective, Objective::energy);
  EXPECT_EQ(store.find(sweep.reference_for(point_for(Objective::energy))).status, Status::ok);
}

}  // namespace
}  // namespace stridesim::studies::sweep
