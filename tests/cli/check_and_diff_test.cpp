#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/cli/call.hpp"
#include "tests/support/scratch.hpp"

namespace stridesim::cli {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Not;

class Check : public testing::Test {
 protected:
  std::string network(const std::string& input, const std::string& layers) const {
    return scratch_.write("net.yaml", "inputs: {x: " + input + "}\nlayers: [" + layers + "]\n");
  }

  /// Checks one Conv on ascend-conv, expects `run` to agree, and gives the reasons against it.
  std::string reasons(const std::string& input, const std::string& conv,
                      const Words& more = {}) const {
    Words words{"check", network(input, "{name: c, op: Conv, filters: 2, " + conv + "}"), "--hw",
                "ascend-conv", "--timing-only"};
    words.insert(words.end(), more.begin(), more.end());
    const Call checked = call(words);
    EXPECT_EQ(checked.status, checked.err.empty() ? 0 : 2) << checked.err;
    words.front() = "run";
    EXPECT_EQ(call(words).status, checked.status);
    return checked.err;
  }

  static Words statuses(const Call& checked) {
    const Json json = Json::parse(checked.out);
    Words all;
    for (const Json& node : json["nodes"]) all.push_back(node["status"]);
    return all;
  }

 private:
  test::Scratch scratch_;
};

TEST_F(Check, SaysWhatBecomesOfEachNode) {
  const Call checked =
      call({"check", "--json",
            network("[1, 2, 8, 8]",
                    "{name: c, op: Conv, filters: 2, kernel: 1, stride: 2}, {op: Relu},"
                    "{op: Identity}, {op: GlobalAveragePool}")});
  EXPECT_EQ(checked.status, 0) << checked.err;
  EXPECT_THAT(statuses(checked), ElementsAre("rewritten", "folded", "folded", "native"));
  EXPECT_THAT(checked.out, AllOf(HasSubstr("into 'c'"), HasSubstr("alias")));
}

TEST_F(Check, ListsTheLoweringsThatAreOpen) {
  const auto node = [&](Words words) {
    words.insert(words.begin(), {"check", network("[1, 2, 9, 9]",
                                                  "{op: Conv, filters: 2, kernel: 1, stride: 4}")});
    return result_of(words)["nodes"][0];
  };
  EXPECT_EQ(node({})["lowerings"], Json({"fused", "slice", "subsample", "inflate"}));
  EXPECT_EQ(node({"--lowering", "slice"})["lowerings"], Json::array({"slice"}));
  // Inflating makes a kernel of 4.
  EXPECT_EQ(node({"--set", "limits.kernel=3"})["notes"][0],
            "stride > kernel, lowered by fused, slice or subsample");
  const Json native = node({"--set", "conv.large_stride=skip"});
  EXPECT_EQ(native["status"], "native");
  EXPECT_EQ(native["lowerings"][0], "none");
}

TEST_F(Check, GoesOnPastANodeThatCannotBeBuilt) {
  const Call checked = call({"check", "--json", "--set", "limits.kernel=2",
                             network("[1, 2, 8, 8]",
                                     "{name: c, op: Conv, filters: 2, kernel: 3},"
                                     "{op: MaxPool, kernel: 99}, {op: Relu}")});
  EXPECT_EQ(checked.status, 2);
  EXPECT_THAT(statuses(checked), ElementsAre("unsupported", "unsupported", "unchecked"));
  EXPECT_THAT(checked.err, AllOf(HasSubstr("limits.kernel is 2"), HasSubstr("(MaxPool)")));
}

TEST_F(Check, ALimitIsTheLastValueAllowed) {
  EXPECT_EQ(reasons("[1, 2, 2, 4096]", "kernel: 1, stride: 63"), "");
  EXPECT_THAT(reasons("[1, 2, 2, 4097]", "kernel: 1, stride: 64, pad: 256"),
              AllOf(HasSubstr("node 'c' (Conv): in the source, its input width is 4097"),
                    HasSubstr("stride is 64"), HasSubstr("padding is 256")));
  EXPECT_EQ(reasons("[1, 2, 2, 4097]", "kernel: 1", {"--set", "limits.width=unlimited"}), "");
}

TEST_F(Check, HoldsTheLoweredGraphToTheLimitsToo) {
  // 4096 + 2 is padded to 4098, and sliced to 2049.
  const std::string conv = "kernel: 1, stride: 2, pad: 1";
  EXPECT_THAT(reasons("[1, 2, 2, 4096]", conv, {"--lowering", "slice"}),
              HasSubstr("after lowering by slice, its padded width is 4098"));
  EXPECT_EQ(reasons("[1, 2, 2, 4096]", conv, {"--lowering", "fused"}), "");
  EXPECT_THAT(reasons("[1, 2, 9, 9]", "kernel: 1, stride: 4",
                      {"--lowering", "inflate", "--set", "limits.kernel=3"}),
              HasSubstr("after lowering by inflate, its kernel is 4"));
}

TEST_F(Check, RefusesTypesAndRanksThatTheHardwareLacks) {
  EXPECT_THAT(reasons("[1, 2, 4, 4]", "kernel: 1", {"--precision", "keep"}), HasSubstr("fp32"));
  EXPECT_THAT(reasons("[1, 2, 4, 4, 4]", "kernel: 1"), HasSubstr("limits.types_3d"));
  EXPECT_THAT(reasons("[1, 2, 4]", "kernel: 1"), HasSubstr("limits.allow_1d"));
}

TEST_F(Check, NamesTheNodeThatSramCannotHold) {
  EXPECT_THAT(reasons("[1, 2, 4, 4]", "kernel: 3", {"--set", "sram.bytes=8"}),
              AllOf(HasSubstr("\n  node 'c' (Conv)"), HasSubstr("sram.bytes")));
}

TEST_F(Check, NamesEveryNodeThatSramCannotHoldAndNoOther) {
  // The fp16 weights of 32 channels and 8 filters take 512 bytes; the pool needs a few bytes.
  const Call checked = call({"check", "--json", "--set", "sram.bytes=512",
                             network("[1, 32, 8, 8]",
                                     "{op: Conv, filters: 32, kernel: 1}, {op: MaxPool, kernel: 2},"
                                     "{op: Conv, filters: 32, kernel: 2, stride: 3, pad: 1}")});
  EXPECT_THAT(statuses(checked), ElementsAre("unsupported", "native", "unsupported"));
}

class Diff : public testing::Test {
 protected:
  static Json result(const std::vector<std::pair<std::string, int>>& layers, int rows = 32) {
    Json json = {{"schema", 1}, {"hardware", {{"conv", {{"rows", rows}}}}}};
    int total = 0;
    for (const auto& [name, cycles] : layers) {
      json["layers"].push_back({{"name", name}, {"cycles", cycles}});
      total += cycles;
    }
    json["cycles"] = total;
    return json;
  }

  Words words(const Json& before, const Json& after, Words more = {}) const {
    more.insert(more.begin(), {"diff", scratch_.write("a.json", before.dump()),
                               scratch_.write("b.json", after.dump())});
    return more;
  }

 private:
  test::Scratch scratch_;
};

TEST_F(Diff, FailsOnlyPastTheTolerance) {
  const Json base = result({{"a", 1000}});
  EXPECT_EQ(call(words(base, result({{"a", 1010}}))).status, 0);
  EXPECT_EQ(call(words(base, result({{"a", 1011}}))).status, 1);
  EXPECT_EQ(call(words(base, result({{"a", 1020}}), {"--tolerance", "2%"})).status, 0);
  EXPECT_EQ(call(words(base, result({{"a", 1021}}), {"--tolerance", "2"})).status, 1);
}

TEST_F(Diff, MatchesLayersByNameAndThenByOrder) {
  const Words both = words(result({{"a", 10}, {"gone", 50}, {"a", 20}}),
                           result({{"new", 5}, {"a", 10}, {"a", 30}}, 16));
  EXPECT_EQ(result_of(both)["runs"][0]["layers"], Json::parse(R"([
      {"name": "new", "cycles_before": null, "cycles_after": 5, "slower": false},
      {"name": "a", "cycles_before": 10, "cycles_after": 10, "slower": false},
      {"name": "a", "cycles_before": 20, "cycles_after": 30, "slower": true},
      {"name": "gone", "cycles_before": 50, "cycles_after": null, "slower": false}])"));
  EXPECT_THAT(call(both).out, AllOf(HasSubstr("conv.rows: 32 -> 16"), HasSubstr("removed"),
                                    HasSubstr("+50.00%"), Not(HasSubstr("Slower:"))));
}

TEST_F(Diff, JudgesEachVariantOfAComparison) {
  const auto comparison = [](int fused) {
    return Json{{"schema", 1},
                {"variants", {{"slice", result({{"a", 900}})}, {"fused", result({{"a", fused}})}}}};
  };
  EXPECT_EQ(call(words(comparison(100), comparison(100))).status, 0);
  EXPECT_EQ(call(words(comparison(100), comparison(102))).status, 1);
  expect_refusal(words(comparison(100), result({{"a", 1}})), "two of a kind");
}

TEST_F(Diff, RefusesWhatIsNotAResult) {
  const Json good = result({{"a", 1}});
  expect_refusal(words(good, Json::array()), "b.json: it is not a result");
  expect_refusal(words({{"schema", 2}}, good), "a.json: it has schema 2");
  expect_refusal(words(good, result({{"a", -1}})), "cycles");
  expect_refusal(words(good, good, {"--tolerance", "nan"}), "--tolerance");
}

}  // namespace
}  // namespace stridesim::cli
