#include <gmock/gmock.h>

#include "tests/cli/call.hpp"
#include "tests/support/scratch.hpp"

namespace stridesim::cli {
namespace {

class CliSchedule : public testing::Test {
 protected:
  const test::Scratch scratch_;
  const std::string network_ = scratch_.write("net.yaml", kNetwork);
  const std::string saved_ = scratch_.path("schedule.yaml");
};

TEST_F(CliSchedule, IsShownSavedAndPinned) {
  const Call shown = call({"schedule", network_, "--lowering", "slice", "-o", saved_});
  EXPECT_THAT(shown.out, testing::ContainsRegex("\ndown +slice +pad"));
  const Json pinned = result_of({"run", network_, "--schedule", saved_});
  EXPECT_EQ(pinned["layers"][0]["lowering"], "slice");
  EXPECT_EQ(pinned["cycles"], result_of({"run", network_, "--lowering", "slice"})["cycles"]);
  EXPECT_THAT(call({"check", network_, "--schedule", saved_}).out, HasSubstr("lowered by slice"));
}

TEST_F(CliSchedule, ItsJsonSumsToItsEstimate) {
  const Json schedule = result_of({"schedule", network_});
  int64_t cycles = 0;
  for (const Json& layer : schedule["layers"]) {
    for (const Json& step : layer["steps"]) cycles += step["estimated_cycles"].get<int64_t>();
  }
  EXPECT_GT(cycles, 0);
  EXPECT_EQ(schedule["estimated_cycles"], cycles);
}

TEST_F(CliSchedule, TrialsNeverLoseToTheEstimateOnANetworkWithoutVariants) {
  const auto cycles = [](Words words) {
    words.insert(words.begin(), {"run", "mobilenet_v2", "--timing-only"});
    return result_of(words)["cycles"].get<int64_t>();
  };
  EXPECT_LE(cycles({}), cycles({"--no-trials"}));
}

TEST_F(CliSchedule, RefusesWhatItCannotHonour) {
  call({"schedule", network_, "--lowering", "slice", "-o", saved_});
  expect_refusal({"run", network_, "--schedule", saved_, "--lowering", "fused"},
                 "--lowering is fused");
  expect_refusal({"run", "strided", "--schedule", saved_}, "layer 'down'");
  expect_refusal({"run", network_, "--schedule", scratch_.path("none.yaml")}, "none.yaml");
  expect_refusal({"schedule", network_, "-o", network_}, "would replace this input");
  const std::string program = scratch_.path("net.asm");
  call({"compile", network_, "-o", program});
  expect_refusal({"run", program, "--schedule", saved_}, "--schedule");
  expect_refusal({"run", program, "--no-trials"}, "--no-trials");
  expect_refusal({"run", program, "--objective", "energy"}, "--objective");
  expect_refusal({"run", network_, "--objective", "watts"}, "energy");
}

TEST_F(CliSchedule, AProgramAndItsResultsNameTheirObjective) {
  EXPECT_EQ(result_of({"run", network_})["objective"], "cycles");
  const Json frugal = result_of({"run", network_, "--objective", "energy"});
  EXPECT_EQ(frugal["objective"], "energy");
  const std::string program = scratch_.path("net.asm");
  EXPECT_EQ(result_of({"compile", network_, "--objective", "energy", "-o", program})["objective"],
            "energy");
  EXPECT_EQ(result_of({"run", program}), frugal);
  const Json comparison = result_of({"compare", network_, "--objective", "energy"});
  for (const Json& variant : comparison["variants"]) EXPECT_EQ(variant["objective"], "energy");
}

TEST_F(CliSchedule, AHopelessDesignIsRefusedWithTheKeyToRaise) {
  // 1024 × 1024 × 64 results make 2²³ tiles of 8 sums, or more if a tile's weights must be split.
  const std::string wide = scratch_.write(
      "wide.yaml",
      "{inputs: {x: [1, 64, 1024, 1024]}, layers: [{op: Conv, filters: 64, kernel: 1}]}");
  for (const char* command : {"run", "check"}) {
    for (const std::string key : {"conv.accumulator_bytes", "sram.bytes"}) {
      const bool is_sram = key == "sram.bytes";
      const Call refused =
          call({command, wide, "--timing-only", "--set", key + (is_sram ? "=640" : "=32")});
      EXPECT_EQ(refused.status, 2);
      EXPECT_THAT(refused.err,
                  HasSubstr((is_sram ? "is 3000000; raise " : "is 5000000; raise ") + key));
    }
  }
  EXPECT_EQ(call({"run", network_, "--set", "conv.accumulator_bytes=32"}).status, 0);
}

TEST_F(CliSchedule, DesignsThatTakeSecondsStayWithinTheLimitOnTiles) {
  EXPECT_EQ(call({"check", "resnet18", "--set", "sram.bytes=2048"}).status, 0);
  EXPECT_EQ(call({"check", "r3d_18", "--set", "sram.bytes=4096"}).status, 0);
  EXPECT_EQ(call({"check", "unet", "--set", "conv.accumulator_bytes=32"}).status, 0);
}

TEST_F(CliSchedule, TheLimitOnTilesGrowsWithTheNetwork) {
  // 2²⁹ results make 2²³ tiles of 64 sums, and the limit is (2²⁹ + 2²⁹) / 64.
  const std::string large = scratch_.write(
      "large.yaml",
      "{inputs: {x: [1, 8, 8192, 8192]}, layers: [{op: Conv, filters: 8, kernel: 1}]}");
  const auto checked = [&](const std::string& bytes) {
    return call({"check", large, "--set", "conv.accumulator_bytes=" + bytes});
  };
  EXPECT_EQ(checked("256").status, 0);
  EXPECT_THAT(checked("128").err + checked("64").err, HasSubstr("is 16777217; raise"));
}

}  // namespace
}  // namespace stridesim::cli
