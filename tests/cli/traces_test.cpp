#include "report/traces.hpp"

#include <map>
#include <random>

#include "report/json.hpp"
#include "runner/replay.hpp"
#include "runner/result_json.hpp"
#include "tests/cli/call.hpp"
#include "tests/support/scratch.hpp"

namespace stridesim::cli {
namespace {

using isa::Queue;
using runner::Activity;
using runner::Interval;
using testing::ElementsAre;

TEST(Activity, ClosesOnlyWhatIsBelowTheResolution) {
  // 100 cycles in 10 intervals: the resolution is 10.
  Activity exact;
  exact[runner::track_of(Queue::load)] = {{0, 8, 0},   {2, 6, 0},   {17, 30, 0},
                                          {25, 40, 1}, {50, 52, 1}, {53, 90, 2}};
  EXPECT_THAT(runner::coarsened(exact, 100, 10)[runner::track_of(Queue::load)],
              ElementsAre(Interval{0, 30, 0, 9}, Interval{30, 40, 1}, Interval{50, 90, 2, 1}));
}

TEST(Activity, StaysBoundedWithALayerForEachInstruction) {
  std::mt19937 random(1);
  Activity exact;
  int64_t cycle = 0;
  for (int64_t layer = 0; layer < 50'000; ++layer) {
    const int64_t start = cycle + static_cast<int64_t>(random() % 9);
    cycle = start + 1 + static_cast<int64_t>(random() % 9);
    exact[runner::track_of(Queue::conv)].push_back({start, cycle, layer});
  }
  const std::vector<Interval> merged =
      runner::coarsened(exact, cycle)[runner::track_of(Queue::conv)];
  EXPECT_LE(std::ssize(merged), runner::kMostIntervals);
  EXPECT_GT(std::ssize(merged), runner::kMostIntervals / 2);
  EXPECT_EQ(merged.back().end, cycle);
}

/// Two loads that overlap, at 2 ns a cycle.
class TwoLoads : public testing::Test {
 protected:
  TwoLoads() {
    result_.hardware.clock_mhz = 500;
    result_.layers = {{.layer = {.name = "a"}}, {.layer = {.name = "\"b\"\n$end"}}};
    loads_[runner::track_of(Queue::load)] = {{0, 10, 0}, {4, 12, 1}};
  }

  runner::Result result_;
  Activity loads_;
};

TEST_F(TwoLoads, TakeTwoTracksInPerfetto) {
  const Json trace = Json::parse(report::perfetto_trace(result_, {&loads_, 1}));
  std::map<int, std::string> tracks;
  std::map<std::string, Json> slices;
  for (const Json& event : trace["traceEvents"]) {
    if (event["name"] == "thread_name") tracks[event["tid"]] = event["args"]["name"];
    if (event["ph"] == "X")
      slices[tracks.at(event["tid"])] = {event["name"], event["ts"], event["dur"]};
  }
  EXPECT_EQ(slices["load"], Json({"a", 0.0, 0.020}));
  EXPECT_EQ(slices["load (2)"], Json({"\"b\"\n$end", 0.008, 0.016}));
}

TEST_F(TwoLoads, ShowTheOldestLayerInTheWaveform) {
  const std::string vcd = report::vcd_trace(result_, {&loads_, 1});
  EXPECT_THAT(vcd, HasSubstr("layer 1: \"b\"??end\n"));
  EXPECT_THAT(vcd,
              HasSubstr("load $end\n$var wire 1 A busy $end\n$var integer 32 B in_flight $end"));
  EXPECT_THAT(vcd, HasSubstr("#0\n1A\nb1 B\nb0 C\n0D\n"));
  EXPECT_THAT(vcd, testing::EndsWith("#8000\nb10 B\n#20000\nb1 B\nb1 C\n#24000\n0A\nb0 B\nbx C\n"));
}

class Traces : public testing::Test {
 protected:
  std::string content(std::string_view name) const {
    return read_file(scratch_.path(name), kLargest);
  }

  const test::Scratch scratch_;
  const std::string network_ = scratch_.write("my net.yaml", kNetwork);
};

TEST_F(Traces, AgreeWithTheResultAndLeaveItAlone) {
  const Json result = result_of({"run", network_, "--trace", scratch_.path("t.json"), "--vcd",
                                 scratch_.path("t.vcd"), "--memory-trace", scratch_.path("t.txt")});
  EXPECT_EQ(result, result_of({"run", network_}));

  const Json trace = Json::parse(content("t.json"));
  int64_t last = 0;
  for (const Json& event : trace["traceEvents"]) {
    if (event["ph"] != "X") continue;
    const Json& args = event["args"];
    last = std::max(last, args["start_cycle"].get<int64_t>() + args["cycles"].get<int64_t>());
  }
  EXPECT_EQ(result["cycles"], last);
  EXPECT_THAT(content("t.vcd"), HasSubstr("layer 1: plain"));

  const int64_t line_bytes = runner::result_from_json(result).hardware.line_bytes();
  const auto requests = runner::load_trace(scratch_.path("t.txt"));
  const int64_t writes = std::ranges::count(requests, true, &runner::LineRequest::writes);
  EXPECT_EQ(result["dram_write_bytes"], writes * line_bytes);
  EXPECT_EQ(result["dram_read_bytes"], (std::ssize(requests) - writes) * line_bytes);
}

TEST_F(Traces, ShowTheSliceAndPadUnitsForTheirBusyAndStalledCycles) {
  const Json result =
      result_of({"run", network_, "--lowering", "fused", "--trace", scratch_.path("t.json")});
  const Json trace = Json::parse(content("t.json"));
  std::map<int, std::string> tracks;
  std::map<std::string, int64_t> cycles;
  for (const Json& event : trace["traceEvents"]) {
    if (event["name"] == "thread_name") {
      const std::string name = event["args"]["name"];
      tracks[event["tid"]] = name.substr(0, name.find(" ("));  // Overlaps go to "slice (2)".
    }
    if (event["ph"] == "X")
      cycles[tracks.at(event["tid"])] += event["args"]["cycles"].get<int64_t>();
  }
  for (const std::string unit : {"slice", "pad"}) {
    const int64_t busy = result[unit + "_busy_cycles"];
    EXPECT_GT(busy, 0);
    EXPECT_EQ(cycles[unit], busy + result[unit + "_stalled_cycles"].get<int64_t>());
  }
}

TEST_F(Traces, RefuseBadPaths) {
  const std::string file = scratch_.path("t");
  expect_refusal({"run", network_, "--trace", file, "--vcd", file}, "its own file");
  expect_refusal({"run", network_, "--vcd", scratch_.path("")}, "not a file's name");
  expect_refusal({"run", network_, "--trace", network_ + "/t.json"}, "cannot make its folder");
}

TEST_F(Traces, OnlyAStoredResultHasActivityAndItsCommand) {
  const Json plain = result_of({"run", network_});
  EXPECT_FALSE(plain.contains("activity") || plain.contains("command"));

  Json run = result_of({"run", network_, "--out", scratch_.path("out")});
  EXPECT_EQ(run["output_files"], Json::array({"outputs/0.npy"}));
  run.erase("output_files");  // They belong to the folder, and not to the run.
  EXPECT_THAT(run["command"].get<std::string>(),
              testing::StartsWith("stridesim run '" + network_ + "' --out "));
  EXPECT_EQ(run["activity"]["store"].back()[1], run["cycles"]);
  EXPECT_EQ(run["activity"]["store"].back()[2], 1);
  EXPECT_EQ(Json::parse(report::json_text(runner::result_from_json(run))), run);

  const Json comparison = result_of({"compare", network_, "--out", scratch_.path("out")});
  for (const Json& variant : comparison["variants"]) {
    EXPECT_THAT(variant.at("command").get<std::string>(),
                testing::StartsWith("stridesim compare "));
    EXPECT_FALSE(variant.at("activity").at("conv").empty());
  }
}

}  // namespace
}  // namespace stridesim::cli
