#include "report/schedule_table.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "tests/support/expect.hpp"

namespace stridesim::report {
namespace {

schedule::ConvPlan three_by_three_plan() {
  schedule::ConvPlan plan;
  plan.tile = {{1, 1, 7, 56}, {1, 64}, {32, {1, 1, 3, 3}}};
  plan.slots = {.weights = 1, .input = 2, .residual = 0, .output = 3, .lists = 4, .sums = 5};
  return plan;
}

schedule::Decision one_conv_decision(const std::string& name, const schedule::ConvPlan& plan) {
  const schedule::Step step{schedule::StepKind::conv, schedule::Home::residual, plan};
  const schedule::Layer layer{name, Lowering::subsample, {step}};
  return {{{{.layers = {layer}}}}, {{.cycles = 12'345'678, .sram_bytes = 2'097'152}}};
}

TEST(ScheduleTable, HasARowForEachStepAndATotal) {
  using enum schedule::StepKind;
  schedule::ConvPlan pointwise = three_by_three_plan();
  pointwise.tile.reduction.taps = {1, 1, 1, 1};
  pointwise.outer = schedule::Outer::filters;
  const schedule::Layer first{
      "conv1", std::nullopt, {{conv, schedule::Home::sram, three_by_three_plan()}}};
  const schedule::Layer second{"down",
                               Lowering::slice,
                               {{slice, schedule::Home::sram, schedule::StreamPlan{4096}},
                                {conv, schedule::Home::memory, pointwise}}};
  const schedule::Decision decision{{{{.layers = {first}}, {.layers = {second}}}},
                                    {{1000, 70'000}, {200, 90'000}, {30, 800}}};
  // The cycles add up, and the SRAM is the largest.
  EXPECT_THAT('\n' + schedule_table(decision), testing::StartsWith(R"(
Layer  Lowering  Step   Tile                      Outer    Slots        Result       SRAM  Cycles
conv1            conv   7×56 × 64 × 32, 3×3 taps  pixels   1/2/0/3/4/5  sram     68.4 KiB   1,000
down   slice     slice  buffers of 4 KiB                                sram     87.9 KiB     200
                 conv   7×56 × 64 × 32            filters  1/2/0/3/4/5  memory  800 bytes      30
Total                                                                            87.9 KiB   1,230

Tile  )"));
}

TEST(ScheduleTable, ShowsGroupsBandAndFetchUnderTheTile) {
  schedule::ConvPlan plan = three_by_three_plan();
  plan.tile.pixels = {2, 1, 7, 56};
  plan.tile.columns.groups = 8;
  plan.band = {1, 1, 14, 56};
  plan.fetch = schedule::Fetch::rows;
  EXPECT_THAT(schedule_table(one_conv_decision("c", plan)),
              testing::ContainsRegex("2×1×7×56 × 64 × 32.*\n +in each of 8 groups\n"
                                     " +in bands of 14×56\n +fetches whole rows\nTotal"));
}

TEST(ScheduleTable, StaysNarrowAndPrintableWhateverTheName) {
  const std::string name = "/layer2/layer2.0/downsample/downsample.0/\x1b[2J\nConv";
  const std::string text = schedule_table(one_conv_decision(name, three_by_three_plan()));
  EXPECT_THAT(text, testing::HasSubstr("…ownsample.0/?[2J?Conv  subsample"));
  for (const std::string_view line : split(text, '\n')) {
    EXPECT_LE(std::ranges::count_if(line, [](char c) { return (c & 0xc0) != 0x80; }), 120) << line;
  }
}

TEST(ScheduleTable, OfNoLayersHasOnlyATotal) {
  EXPECT_THAT(schedule_table({}), testing::ContainsRegex("Cycles\nTotal +0 bytes +0\n"));
}

TEST(ScheduleTable, NeedsOneForecastForEachStep) {
  schedule::Decision decision = one_conv_decision("c", three_by_three_plan());
  decision.forecasts.resize(2);
  EXPECT_THROW(schedule_table(decision), InternalFault);
  decision.forecasts.clear();
  EXPECT_THROW(schedule_table(decision), InternalFault);
}

}  // namespace
}  // namespace stridesim::report
