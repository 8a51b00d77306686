#include "cli/cli.hpp"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <filesystem>

#include "formats/tensor/file.hpp"
#include "tests/cli/call.hpp"
#include "tests/support/scratch.hpp"

namespace stridesim::cli {
namespace {

using testing::AllOf;

class Cli : public testing::Test {
 protected:
  /// The bytes of the first output.
  std::string output_of(Words words) const {
    words.insert(words.end(), {"--out", scratch_.path("out")});
    result_of(words);
    return read_file(scratch_.path("out/outputs/0.npy"), kLargest);
  }

  const test::Scratch scratch_;
  const std::string program_ = scratch_.path("net.asm");
  const std::string network_ = scratch_.write("net.yaml", kNetwork);
};

TEST_F(Cli, GivesHelpAndTheVersion) {
  EXPECT_THAT(call({"--help"}).out, HasSubstr("stridesim compare resnet18"));
  EXPECT_THAT(call({"run", "--help"}).out, AllOf(HasSubstr("--timing-only"), HasSubstr("fused")));
  EXPECT_THAT(call({"run", "--help"}).out, testing::ContainsRegex("--hw[^\n]*default"));
  EXPECT_THAT(call({"--version"}).out, testing::MatchesRegex("stridesim [0-9.]+\n"));
}

TEST_F(Cli, RefusesBadRequestsByName) {
  expect_refusal({}, "name a command");
  expect_refusal({"comapre"}, "did you mean 'compare'");
  expect_refusal({"run"}, "WORKLOAD");
  expect_refusal({"run", "nowhere.onnx"}, "nowhere.onnx");
  expect_refusal({"run", network_, "--fast"}, "--fast");
  expect_refusal({"run", network_, "--set", "conv.rowz=8"}, "conv.rows");
  expect_refusal({"run", network_, "--lowering", "sliced"}, "--lowering");
  expect_refusal({"run", network_, "--lowering", "none"}, "stride");
  expect_refusal({"run", network_, "--seed", "one"}, "--seed");
  expect_refusal({"run", network_, "--input", "x.npy"}, "NAME=FILE");
  expect_refusal({"run", network_, "--out", network_}, "--out");
  expect_refusal({"compare", network_, "--lowering", "none"}, "--lowering");
  expect_refusal({"lower", "a.onnx", "-o", "b.onnx", "--lowering", "auto"}, "--lowering");
  expect_refusal({"compare", program_}, "only `run`");
  expect_refusal({"compile", network_, "-o", network_}, ".asm");
}

TEST_F(Cli, RunAndCompareAreBriefWithoutDetails) {
  for (const char* command : {"run", "compare"}) {
    const Words words{command,       "resnet18", "--timing-only",
                      "--no-trials", "--set",    "conv.max_stride=1"};
    EXPECT_LE(std::ranges::count(call(words).out, '\n'), 30) << command;
  }
}

TEST_F(Cli, CompareIsBriefForManyWorkloads) {
  Words words{"compare", "--timing-only", "--no-trials"};
  words.insert(words.end(), 30, network_);
  const std::string text = call(words).out;
  EXPECT_LE(std::ranges::count(text, '\n'), 30);
  EXPECT_THAT(text, HasSubstr("the worst 10 of 30"));
}

TEST_F(Cli, ListGivesTheOperators) {
  EXPECT_THAT(call({"list", "--operators"}).out, testing::ContainsRegex("\nRelu +max"));
}

TEST_F(Cli, ComparePrintsAVerdictAndNoProgressOffATerminal) {
  const Call done = call({"compare", network_, "--details"});
  EXPECT_EQ(done.status, 0);
  EXPECT_THAT(done.out,
              AllOf(testing::StartsWith("With the "), HasSubstr("\nRewritten layer: down\n"),
                    HasSubstr("The values match")));
  EXPECT_THAT(done.err, testing::Not(HasSubstr("Comparing")));
}

TEST_F(Cli, CompareNarrowsToOneLoweringAndAgreesWithRun) {
  const Json comparison = result_of({"compare", network_, "--lowering", "fused", "--timing-only"});
  EXPECT_TRUE(comparison.at("outputs_match").is_null());
  EXPECT_EQ(comparison.at("variants").size(), 3);
  const Json& fused = comparison.at("variants").at("fused");
  EXPECT_EQ(fused, result_of({"run", network_, "--lowering", "fused", "--set",
                              "slice.enabled=" + fused["hardware"]["slice"]["enabled"].dump()}));
}

TEST_F(Cli, SettingsApplyInOrderOnEitherSideOfTheWorkload) {
  const Json result = result_of({"run", "--set", "conv.rows=4", network_, "--set", "conv.rows=8"});
  EXPECT_EQ(result.at("hardware").at("conv").at("rows"), 8);
}

TEST_F(Cli, TheSeedMattersOnlyForInputsNotGiven) {
  EXPECT_EQ(output_of({"run", network_}), output_of({"run", network_, "--seed", "1"}));
  EXPECT_NE(output_of({"run", network_}), output_of({"run", network_, "--seed", "2"}));
  const std::string x = scratch_.path("x.npy");
  formats::save_npy(x, Tensor::random(ElementType::fp32, {1, 4, 10, 10}, -1, 1, 0, ""));
  EXPECT_EQ(output_of({"run", network_, "--input", "x=" + x}),
            output_of({"run", network_, "--input", "x=" + x, "--seed", "2"}));
}

TEST_F(Cli, DiffTakesOutputFolders) {
  const std::string fast = scratch_.path("fast");
  const std::string slow = scratch_.path("slow");
  result_of({"run", network_, "--out", fast});
  result_of({"run", network_, "--out", slow, "--set", "memory.latency_cycles=900"});
  EXPECT_EQ(call({"diff", fast, slow}).status, 1);
  EXPECT_EQ(call({"diff", slow + "/result.json", fast}).status, 0);
  expect_refusal({"diff", fast, scratch_.path("")}, "result.json");
}

TEST_F(Cli, Int8OnAFloatModelIsTimingOnlyAndSaysSo) {
  const Call done = call({"run", network_, "--precision", "int8", "--out", scratch_.path("out")});
  EXPECT_EQ(done.status, 0);
  EXPECT_THAT(done.err, AllOf(HasSubstr("warning"), HasSubstr("timing-only")));
  EXPECT_FALSE(std::filesystem::exists(scratch_.path("out/outputs/0.npy")));
}

TEST_F(Cli, AProgramRunsLikeItsNetworkOnTheHardwareThatItRecords) {
  result_of({"compile", network_, "--set", "conv.cols=4", "-o", program_});
  EXPECT_EQ(result_of({"run", program_}), result_of({"run", network_, "--set", "conv.cols=4"}));
  EXPECT_EQ(output_of({"run", program_}), output_of({"run", network_}));
  EXPECT_LT(result_of({"run", program_}).at("cycles"),
            result_of({"run", program_, "--set", "dma.descriptor_cycles=500"}).at("cycles"));
  EXPECT_EQ(result_of({"run", program_, "--hw", "default"}).at("hardware").at("conv").at("cols"),
            32);
  expect_refusal({"run", program_, "--set", "sram.bytes=64"}, "net.asm");
  expect_refusal({"run", program_, "--precision", "fp32"}, "--precision");
}

TEST_F(Cli, AProgramWithoutWeightsRunsOnlyForTiming) {
  result_of({"compile", network_, "--timing-only", "-o", program_});
  EXPECT_FALSE(std::filesystem::exists(program_ + ".weights"));
  EXPECT_EQ(result_of({"run", program_, "--timing-only"}), result_of({"run", network_}));
  expect_refusal({"run", program_}, "--timing-only");
}

}  // namespace
}  // namespace stridesim::cli
