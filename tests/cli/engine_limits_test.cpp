// What the commands say of an engine with limits on its stride, kernel and dilation.

#include <algorithm>

#include "base/files.hpp"
#include "tests/cli/call.hpp"
#include "tests/support/scratch.hpp"

namespace stridesim::cli {
namespace {

class EngineLimits : public testing::Test {
 protected:
  static Words limited(Words words) {
    words.insert(words.end(), {"--set", "conv.max_stride=1", "--set", "conv.max_kernel=3"});
    return words;
  }

  static std::string on_one_line(const Words& words) {
    std::string text = call(words).out;
    std::ranges::replace(text, '\n', ' ');
    return text;
  }

  const test::Scratch scratch_;
  // The phases of 7 taps at a stride of 2 have 4 and 3 taps, so one must be split too.
  const std::string network_ = scratch_.write("net.yaml", R"(
inputs: {x: [1, 4, 20, 20]}
layers:
  - {name: stem, op: Conv, filters: 8, kernel: 7, stride: 2}
  - {name: plain, op: Conv, filters: 8, kernel: 3}
)");
};

TEST_F(EngineLimits, CompareNamesThemAndItsReferencesLackThem) {
  const Json found = result_of(limited({"compare", network_}));
  EXPECT_EQ(found["limits"], Json({{"conv.max_stride", 1}, {"conv.max_kernel", 3}}));
  EXPECT_EQ(found["outputs_match"], true);
  EXPECT_EQ(found["values"]["checks"]["reference-skip"], "exact");
  EXPECT_EQ(found["values"]["checks"]["phase"], "rounding");
  EXPECT_EQ(found["summary"]["rewritten_layers"], Json::array({"stem"}));
  EXPECT_EQ(found["variants"]["reference"]["cycles"],
            result_of({"run", network_, "--set", "conv.large_stride=dense"})["cycles"]);
  EXPECT_EQ(found["variants"]["auto"]["cycles"], result_of(limited({"run", network_}))["cycles"]);
  const std::string headline = found["summary"]["text"]["headline"];
  EXPECT_THAT(headline, HasSubstr("the limits conv.max_stride=1 and conv.max_kernel=3"));
  EXPECT_THAT(headline, HasSubstr("the same values within rounding"));
  EXPECT_THAT(on_one_line(limited({"compare", network_, network_, "--lowering", "phase"})),
              HasSubstr("with native strides and no limits"));
}

TEST_F(EngineLimits, CompareSaysWhenNoLayerPassesThem) {
  EXPECT_THAT(
      on_one_line({"compare", network_, "--lowering", "auto", "--set", "conv.max_kernel=7"}),
      HasSubstr("past the limit conv.max_kernel=7, so nothing was rewritten"));
}

TEST_F(EngineLimits, AScheduleForThemDoesNotBindTheReferences) {
  const std::string saved = scratch_.path("schedule.yaml");
  ASSERT_EQ(call(limited({"schedule", network_, "-o", saved})).status, 0);
  const Words words = limited({"compare", network_, "--timing-only", "--lowering", "auto"});
  Words pinned = words;
  pinned.insert(pinned.end(), {"--schedule", saved});
  EXPECT_EQ(result_of(pinned)["summary"]["standings"], result_of(words)["summary"]["standings"]);
}

TEST_F(EngineLimits, CheckGivesTheBrokenLimitsAndTheChains) {
  const Json nodes = result_of(limited({"check", network_}))["nodes"];
  EXPECT_EQ(nodes[0]["limits"], Json::parse(R"([{"key": "conv.max_stride", "value": 2, "limit": 1},
      {"key": "conv.max_kernel", "value": 7, "limit": 3}])"));
  EXPECT_EQ(nodes[0]["rewrites"]["phase"], Json::array({"phase", "split"}));
  EXPECT_EQ(nodes[0]["lowerings"], Json({"phase", "split", "subsample"}));
  EXPECT_EQ(nodes[1]["limits"], Json::array());
  const std::string text = call(limited({"check", network_, "--lowering", "fused"})).out;
  EXPECT_THAT(text, HasSubstr("stride 2 > conv.max_stride, kernel 7 > conv.max_kernel"));
  EXPECT_THAT(text, HasSubstr("lowered by fused (as phase, then split)"));
}

TEST_F(EngineLimits, RunShowsWhatTheEngineRuns) {
  const std::string text = call(limited({"run", network_, "--lowering", "fused", "--details"})).out;
  EXPECT_THAT(text, HasSubstr("Conv, rewritten"));
  EXPECT_THAT(text, testing::ContainsRegex("stem +fused +7×7 +2×2 +2×2 +1×1"));
}

TEST_F(EngineLimits, VerifyListsAConvOnceWithEachLimitThatItPasses) {
  const Call failed = call(limited({"verify", network_, network_, "--json"}));
  EXPECT_EQ(failed.status, 1);
  const Json found = Json::parse(failed.out);
  ASSERT_EQ(found["unrunnable_convs"].size(), 1);
  EXPECT_EQ(found["unrunnable_convs"][0]["reason"],
            "its stride is 2, but conv.max_stride is 1; its kernel is 7, but conv.max_kernel is 3");
  EXPECT_EQ(found["source_cycles"]["reference"], result_of({"run", network_})["cycles"]);
}

TEST_F(EngineLimits, ASweepsReferenceLacksThem) {
  const std::string sweep = scratch_.write(
      "sweep.yaml", "workloads: [net.yaml]\nreference: dense\naxes: {conv.max_kernel: [1]}\n");
  ASSERT_EQ(call({"sweep", sweep, "--out", scratch_.path("out")}).status, 0);
  const Json found = Json::parse(read_file(scratch_.path("out/sweep.json"), 1 << 20));
  EXPECT_EQ(found["points"][0]["reference_cycles"], result_of({"run", network_})["cycles"]);
}

TEST_F(EngineLimits, ARefusalNamesTheKeyThatWouldRewrite) {
  expect_refusal({"run", network_, "--lowering", "slice", "--set", "limits.stride=1"},
                 "use conv.max_stride=1 and limits.stride=unlimited");
  expect_refusal({"run", network_, "--set", "limits.kernel=5"},
                 "use conv.max_kernel=5 and limits.kernel=unlimited");

  // Inflating makes a kernel of 4, which the engine's limit then splits in two.
  const std::string sparse = scratch_.write(
      "sparse.yaml",
      "inputs: {x: [1, 2, 9, 9]}\nlayers: [{op: Conv, filters: 2, kernel: 1, stride: 4}]\n");
  Words words{"run", sparse, "--lowering", "inflate", "--set", "limits.kernel=3"};
  expect_refusal(words, "set conv.max_kernel=3");
  words.insert(words.end(), {"--set", "conv.max_kernel=3"});
  EXPECT_EQ(call(words).status, 0);
}

}  // namespace
}  // namespace stridesim::cli
