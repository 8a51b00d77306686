// Rates, a sweep's goal, a verdict on several workloads, and sweeps on a cluster.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "base/files.hpp"
#include "tests/cli/call.hpp"
#include "tests/support/scratch.hpp"

namespace stridesim::cli {
namespace {

class Decisions : public testing::Test {
 protected:
  /// With a fixed-latency memory, so that a design's cycles do not depend on its clock.
  Json sweep_with(const std::string& goal, const std::string& more_axes = "") const {
    return result_of({"sweep", sweep_file(goal, more_axes), "--out", scratch_.path("out")});
  }

  std::string sweep_file(const std::string& goal, const std::string& more_axes = "") const {
    return scratch_.write("sweep.yaml",
                          fmt::format("workloads: [small.yaml, large.yaml]\ngoal: {{{}}}\n"
                                      "axes: {{memory.device: none, clock.mhz: [100, 200, 400], "
                                      "vector.lanes: [64, 8], {}}}",
                                      goal, more_axes));
  }

  double large_fps_at(int mhz) const {
    return result_of({"run", large_, "--set", "memory.device=none", "--set",
                      fmt::format("clock.mhz={}", mhz), "--timing-only"})["fps"];
  }

  const test::Scratch scratch_;
  const std::string small_ = scratch_.write("small.yaml", std::string(kNetwork));
  const std::string large_ = scratch_.write(
      "large.yaml",
      "{inputs: {x: [1, 32, 40, 40]}, layers: [{op: Conv, filters: 64, kernel: 2, stride: 3}]}");
};

TEST_F(Decisions, RatesFollowFromTheCountersAndTheClock) {
  const Json run = result_of({"run", large_, "--set", "clock.mhz=500", "--timing-only"});
  const double seconds = run["cycles"].get<double>() / 500e6;
  EXPECT_DOUBLE_EQ(run["fps"].get<double>(), 1 / seconds);
  EXPECT_DOUBLE_EQ(run["tops"].get<double>(), 2.0 * 13 * 13 * 128 * 64 / seconds / 1e12);
  const double joules = run["estimated_energy_pj"]["total"].get<double>() / 1e12;
  EXPECT_DOUBLE_EQ(run["estimated_watts"].get<double>(), joules / seconds);
  EXPECT_DOUBLE_EQ(run["dram_gb_per_s"].get<double>() * seconds * 1e9,
                   run["dram_read_bytes"].get<double>() + run["dram_write_bytes"].get<double>());
}

TEST_F(Decisions, TheBestDesignServesTheSlowestWorkload) {
  // The vector unit is idle, so fewer lanes only save area. Of equal areas, the faster wins.
  const std::string rate = fmt::format("min_fps: {}", large_fps_at(150));
  const Json smallest = sweep_with(rate);
  EXPECT_EQ(smallest["best"],
            (Json{{"memory.device", "none"}, {"clock.mhz", 400}, {"vector.lanes", 8}}));
  EXPECT_EQ(smallest["runners_up"].size(), 3);
  EXPECT_EQ(smallest["runners_up"][0]["clock.mhz"], 200);
  EXPECT_EQ(sweep_with(rate + ", minimise: watts")["best"]["clock.mhz"], 200);
}

TEST_F(Decisions, AnImpossibleGoalNamesTheNearestAndItsMiss) {
  const Json found =
      sweep_with(fmt::format("min_fps: {}", large_fps_at(500)), "sram.bytes: [64, 1MiB]");
  EXPECT_EQ(found["best"], nullptr);
  EXPECT_EQ(found["nearest"]["clock.mhz"], 400);
  EXPECT_EQ(found["nearest"]["sram.bytes"], 1 << 20);  // The other cannot run at all.
  ASSERT_EQ(found["misses"].size(), 1);
  EXPECT_EQ(found["misses"][0]["workload"], "large.yaml");
  EXPECT_DOUBLE_EQ(found["misses"][0]["value"].get<double>(), large_fps_at(400));
}

TEST_F(Decisions, MissesWithinTheNoiseTieSoTheSmallestIsNearest) {
  // The largest design is only 0.2% faster than the second.
  const std::string file =
      scratch_.write("near.yaml",
                     "{workloads: [large.yaml], goal: {min_fps: 1e9}, axes: {memory.device: none, "
                     "clock.mhz + vector.lanes: [[400, 8], [500, 16], [501, 64]]}}");
  const Json found = result_of({"sweep", file, "--out", scratch_.path("out")});
  EXPECT_EQ(found["nearest"]["clock.mhz"], 500);
  EXPECT_THAT(found["verdict"].get<std::string>(), HasSubstr("at 1000000000 frames a second"));
}

TEST_F(Decisions, TheAnswerStatesWhatItTakesOnTrust) {
  const auto sweep = [&](const std::string& fields) {
    const std::string file =
        scratch_.write("trust.yaml", "{workloads: [large.yaml], " + fields + "}");
    return Words{"sweep", file, "--out", scratch_.path("out")};
  };
  const std::string sparse =
      "axes: {conv.sparse_speedup: 2, conv.rows + conv.cols: 8, weights.sparsity: ['1:1', '2:4']}";
  const Json fastest = result_of(sweep(sparse + ", goal: {minimise: time}"));
  EXPECT_EQ(fastest["best"]["weights.sparsity"], "2:4");
  EXPECT_EQ(fastest["assumes"], Json::array({"weights pruned to 2:4"}));
  EXPECT_THAT(fastest["verdict"].get<std::string>(), HasSubstr("assumes weights pruned to 2:4"));

  std::string text =
      call(sweep("axes: {weights.bits: [unlimited, 4]}, goal: {minimise: area}")).out;
  std::ranges::replace(text, '\n', ' ');
  EXPECT_THAT(text, HasSubstr("A runner-up assumes 4-bit weights"));
  EXPECT_THAT(text, testing::Not(HasSubstr("design assumes")));

  scratch_.write("packed.yaml", "weights: {compression: 1.5}");
  EXPECT_EQ(
      result_of(sweep("hardware: packed.yaml, precision: int8, goal: {min_fps: 1e9}"))["assumes"],
      Json::array({"float networks quantised to integers", "weights that compress 1.5 times"}));
}

TEST_F(Decisions, ThePageOfALargeSweepHasEveryWorkloadOfItsDesigns) {
  // No key takes these values, so no point needs a run.
  const std::string file = scratch_.write(
      "wide.yaml",
      "{workloads: [small.yaml, large.yaml], axes: {conv.rows: {from: 5000, to: 15099, step: 1}}}");
  result_of({"sweep", file, "--out", scratch_.path("out")});
  const Json points = Json::parse(read_file(scratch_.path("out/sweep.json"), kLargest))["points"];
  ASSERT_EQ(points.size(), 20'000);
  EXPECT_EQ(points[9'999]["values"], points.back()["values"]);
}

TEST_F(Decisions, AMistakenGoalIsRefused) {
  expect_refusal({"sweep", sweep_file("min_fps: -1"), "--dry-run"}, "above 0");
  expect_refusal({"sweep", sweep_file("max_watt: 1"), "--dry-run"}, "max_watts");
  expect_refusal({"sweep", sweep_file("minimise: cost"), "--dry-run"}, "area");
}

TEST_F(Decisions, TheAnswerSaysHowCloseItIs) {
  // 200 MHz has 2% to spare, which an error of 5% in time takes.
  const Json close = sweep_with(fmt::format("min_fps: {}, minimise: watts", large_fps_at(196)));
  EXPECT_EQ(close["best"]["clock.mhz"], 200);
  ASSERT_EQ(close["margins"].size(), 1);
  EXPECT_EQ(close["margins"][0]["workload"], "large.yaml");
  EXPECT_NEAR(close["margins"][0]["margin"].get<double>(), 200.0 / 196 - 1, 1e-9);
  EXPECT_EQ(close["if_too_high"]["best"], close["best"]);
  EXPECT_THAT(
      close["closeness"].get<std::string>(),
      HasSubstr("too low, the winner has clock.mhz=400; if too high, the best design still wins"));

  const Json none = sweep_with(fmt::format("min_fps: {}", large_fps_at(410)));
  EXPECT_EQ(none["if_too_low"], (Json{{"known", true}, {"best", nullptr}}));
  EXPECT_EQ(none["if_too_high"]["best"]["clock.mhz"], 400);
}

TEST_F(Decisions, PruningIsCountedAndCannotBeSplit) {
  const std::string file =
      scratch_.write("pruned.yaml",
                     "{workloads: [small.yaml, large.yaml], prune: true, goal: {min_fps: 1}, "
                     "axes: {vector.lanes: [0, 64, 32, 8, 16]}}");
  const Words words{"sweep", file, "--out", scratch_.path("out")};
  EXPECT_THAT(call(words).out, HasSubstr("10 points: 2 run, 6 pruned."));
  const Json again = result_of(words);
  EXPECT_EQ(again["reused"], 2);
  EXPECT_EQ(again["best"]["vector.lanes"], 8);
  EXPECT_EQ(again["runners_up"], Json::array());
  EXPECT_THAT(again["verdict"].get<std::string>(), HasSubstr("At least 1 of 5"));
  expect_refusal({"sweep", file, "--out", scratch_.path("out"), "--shard", "0/2"}, "prune");
  expect_refusal({"sweep", file, "--out", scratch_.path("out"), "--slurm"}, "prune");
}

TEST_F(Decisions, ShardsLeaveNothingForTheMergeUnderRates) {
  const std::string file = scratch_.write(
      "rates.yaml",
      "{workloads: [{workload: small.yaml, fps: 30}, {workload: large.yaml, fps: 60}], "
      "goal: {minimise: average_watts}, axes: {conv.rows: [8, 16, 32]}}");
  for (const char* shard : {"0/2", "1/2"})
    result_of({"sweep", file, "--out", scratch_.path("out"), "--shard", shard});
  EXPECT_EQ(result_of({"sweep", file, "--out", scratch_.path("out")})["reused"], 6);
}

TEST_F(Decisions, SeveralWorkloadsGetOneVerdict) {
  const Json set = result_of({"compare", small_, large_, "--lowering", "inflate"});
  EXPECT_EQ(set["outputs_match"], true);
  double product = 1;
  for (const std::string& workload : {small_, large_}) {
    const Json variants = result_of({"compare", workload, "--lowering", "inflate"})["variants"];
    product *= variants["inflate"]["cycles"].get<double>() /
               std::min(variants["reference"]["cycles"], variants["reference-skip"]["cycles"])
                   .get<double>();
  }
  EXPECT_NEAR(set["cycle_ratios"]["inflate"]["mean"].get<double>(), std::sqrt(product), 1e-12);
  EXPECT_THAT(set["verdict"].get<std::string>(), HasSubstr("large.yaml, with"));
  EXPECT_EQ(call({"compare", small_, large_, "--tolerance", "0.00001"}).status, 1);
  expect_refusal({"compare", small_, large_, "--cut", "down"}, "for one workload");
}

TEST_F(Decisions, SeveralWorkloadsGetTheirEnergyAndTheAreaThatServesAll) {
  // With a DMA of one level, `strided` needs the slice unit and a layer of stride 1 does not.
  const std::string plain = scratch_.write(
      "plain.yaml", "{inputs: {x: [1, 8, 9, 9]}, layers: [{op: Conv, filters: 8, kernel: 3}]}");
  const Json set = result_of({"compare", plain, "strided", "--lowering", "fused", "--timing-only",
                              "--set", "dma.descriptor_rank=1"});
  const Json& variants = set["comparisons"][1]["variants"];
  const auto energy = [&](const char* name) {
    return variants[name]["estimated_energy_pj"]["total"].get<double>();
  };
  EXPECT_DOUBLE_EQ(set["energy_ratios"]["fused"]["mean"].get<double>(),
                   energy("fused") / energy("reference-skip"));
  EXPECT_EQ(set["area_mm2"]["fused"], variants["fused"]["estimated_area_mm2"]);
  EXPECT_GT(set["area_mm2"]["fused"],
            set["comparisons"][0]["variants"]["fused"]["estimated_area_mm2"]);
  EXPECT_EQ(set["area_mm2"]["reference"], variants["reference"]["estimated_area_mm2"]);
}

TEST_F(Decisions, AWorkloadWithNothingToRewriteIsLeftOutOfTheMean) {
  const std::string plain = scratch_.write(
      "plain.yaml", "{inputs: {x: [1, 8, 9, 9]}, layers: [{op: Conv, filters: 8, kernel: 3}]}");
  const Json set = result_of({"compare", plain, large_, "--lowering", "inflate"});
  const Json& ratios = set["cycle_ratios"]["inflate"];
  EXPECT_DOUBLE_EQ(ratios["mean"].get<double>(), ratios["by_workload"][1].get<double>());
  EXPECT_THAT(set["remarks"].dump(), HasSubstr("inflate needs no slice unit"));
  EXPECT_THAT(set["remarks"].dump(), HasSubstr("Nothing to rewrite"));
  EXPECT_THAT(call({"compare", plain, plain}).out, HasSubstr("nothing was rewritten"));
}

TEST_F(Decisions, TwoSetsCanBeDiffed) {
  const std::string fast = scratch_.path("fast");
  const std::string slow = scratch_.path("slow");
  call({"compare", small_, large_, "--lowering", "fused", "--out", fast});
  call({"compare", large_, small_, "--lowering", "fused", "--set", "conv.rows=2", "--out", slow});
  EXPECT_EQ(call({"diff", fast, fast}).status, 0);
  const Call slower = call({"diff", fast, slow});
  EXPECT_EQ(slower.status, 1);
  EXPECT_THAT(slower.out, HasSubstr("large.yaml: fused"));
}

/// Stand-ins for Slurm's two programs. The remote cluster takes two tasks in an array.
class FakeCluster : public Decisions {
 protected:
  Call submit(const std::string& sbatch, const Words& options) const {
    install("scontrol",
            "echo 'MaxArraySize = 5'\n[ \"$1\" != --clusters=far ] || "
            "echo 'SchedulerParameters = bf_continue,max_array_tasks=2,defer'");
    install("sbatch", "echo \"$@\" >" + scratch_.path("asked") + "\n" + sbatch);
    setenv("PATH", (scratch_.path("") + ":/usr/bin:/bin").c_str(), 1);
    Words words{
        "sweep", sweep_file("min_fps: 1"), "--out", scratch_.path("out"), "--slurm", "--jobs", "9",
        "--json"};
    words.insert(words.end(), options.begin(), options.end());
    return call(words);
  }

  std::string asked() const { return read_file(scratch_.path("asked"), 1 << 16); }

 private:
  void install(const std::string& name, const std::string& script) const {
    std::filesystem::permissions(scratch_.write(name, "#!/bin/sh\n" + script + "\n"),
                                 std::filesystem::perms::owner_all);
  }
};

TEST_F(FakeCluster, PointsThatNoTaskRanAreNotComputed) {
  const Json counts = Json::parse(submit("echo 17; exit 1", {}).out);
  EXPECT_EQ(counts["computed"], 0);
  EXPECT_EQ(counts["failed"], 12);
  EXPECT_THAT(asked(), HasSubstr("--array=0-4"));
}

TEST_F(FakeCluster, AQuietSbatchIsJudgedByWhatHappened) {
  EXPECT_EQ(submit("exit 0", {"--sbatch=--quiet"}).status, 0);
  EXPECT_EQ(submit("touch " + scratch_.path("out/slurm/started") + "; exit 1", {"--sbatch=--quiet"})
                .status,
            0);
  EXPECT_THAT(submit("exit 1", {"--sbatch=--quiet"}).err, HasSubstr("did not take the job"));
}

TEST_F(FakeCluster, TheArraySuitsTheClusterThatIsNamed) {
  for (const char* option : {"--sbatch=--clusters=far", "--sbatch=-Mnear,far"}) {
    submit("echo 17", {option});
    EXPECT_THAT(asked(), HasSubstr("--array=0-1")) << option;
  }
  for (const char* variable : {"SBATCH_CLUSTERS", "SLURM_CLUSTERS"}) {
    setenv(variable, "far", 1);
    submit("echo 17", {});
    EXPECT_THAT(asked(), HasSubstr("--array=0-1")) << variable;
    submit("echo 17", {"--sbatch=-Mnear"});
    EXPECT_THAT(asked(), HasSubstr("--array=0-4")) << variable;
    unsetenv(variable);
  }
}

TEST_F(FakeCluster, TheUsersThrottleIsKept) {
  for (const Words& options : {Words{"--sbatch=--array=0-99%3"}, Words{"--sbatch=--arr=%3"},
                               Words{"--sbatch=-a1,2%3"}, Words{"--sbatch=-a", "--sbatch=0-4%3"}}) {
    submit("echo 17", options);
    EXPECT_THAT(asked(), HasSubstr("--parsable --array=0-4%3 ")) << options[0];
  }
  setenv("SBATCH_ARRAY_INX", "0-99%2", 1);
  EXPECT_THAT(submit("echo 17", {}).err, HasSubstr("indices are 0-4, not 0-99"));
  EXPECT_THAT(asked(), HasSubstr("--array=0-4%2 "));
  unsetenv("SBATCH_ARRAY_INX");
}

}  // namespace
}  // namespace stridesim::cli
