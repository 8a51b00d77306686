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
}

}  // namespace
}  // namespace stridesim::cli
