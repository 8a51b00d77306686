#include <gmock/gmock.h>

#include <random>

#include "formats/schedule_file.hpp"
#include "formats/workload.hpp"
#include "isa/cost/area.hpp"
#include "isa/text/program_text.hpp"
#include "studies/compare.hpp"
#include "studies/inputs.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/networks.hpp"

namespace stridesim::compiler {
namespace {

using schedule::SplitBy;

/// A small array on a quick memory, so that more cores pay.
studies::Target on_cores(int64_t cores) {
  return {.hardware = {.system_cores = cores,
                       .conv_rows = 4,
                       .conv_cols = 4,
                       .vector_lanes = 2,
                       .memory_device = std::nullopt,
                       .memory_latency_cycles = 2,
                       .memory_line_bytes = 1},
          .with_trials = false};
}

studies::Target pinned(int64_t cores, const std::string& layers) {
  studies::Target target = on_cores(cores);
  target.pins = std::make_shared<schedule::Pins>(
      formats::parse_schedule("version: 2\nlayers:\n" + layers, "pins.yaml"));
  return target;
}

std::string conv_pin(std::string_view name, std::string_view tile, std::string_view rest) {
  return fmt::format(
      "  - name: {}\n    steps:\n      - {{kind: conv, tile: {{{}}}, outer: pixels, slots: "
      "{{weights: 1, input: 1, output: 1, lists: 1, sums: 1}}, {}}}\n",
      name, tile, rest);
}

graph::Graph conv_pair() {
  return test::network({1, 4, 8, 6}, {"name: a, op: Conv, filters: 4, kernel: 1",
                                      "name: b, op: Conv, filters: 8, kernel: 3, pad: 1"});
}

runner::Result with_values(const graph::Graph& network, const studies::Target& target) {
  return studies::run(network, target, {.inputs = studies::make_inputs(network, {}, 1)});
}

TEST(Cores, RowsStayOnChipAndOnlyTheHaloCrossesTheMemory) {
  const runner::Result result = with_values(
      conv_pair(),
      pinned(2, conv_pin("a", "pixels: [4, 6], filters: 4, channels: 4", "cores: 2, result: sram") +
                    conv_pin("b", "pixels: [4, 6], filters: 8, channels: 4, taps: [3, 3]",
                             "cores: 2, result: memory")));
  // In fp16. Each core passes one row of 6 × 4 to the other, and reads all the weights and biases.
  EXPECT_EQ(result.total.dram_write_bytes, 2 * (8 * 6 * 8 + 2 * 6 * 4));
  EXPECT_EQ(result.total.dram_read_bytes, 2 * (8 * 6 * 4 + 2 * 6 * 4 + 2 * (4 * 5 + 8 * 37)));
  EXPECT_EQ(result.cores.at(0).compute_cycles, result.cores.at(1).compute_cycles);
  EXPECT_EQ(result.outputs[0].reals(), with_values(conv_pair(), on_cores(1)).outputs[0].reals());
}

TEST(Cores, ASplitByFiltersReadsEachWeightOnceAndTheInputOnEveryCore) {
  const graph::Graph network =
      test::network({1, 4, 8, 6}, {"name: a, op: Conv, filters: 8, kernel: 1"});
  studies::Target target = pinned(3, conv_pin("a", "pixels: [8, 6], filters: 4, channels: 4",
                                              "cores: 2, split: filters, result: memory"));
  const runner::Result result = with_values(network, target);
  EXPECT_EQ(result.total.dram_read_bytes, 2 * (2 * 8 * 6 * 4 + 8 * 5));
  EXPECT_EQ(result.cores.at(2), (runner::CoreUse{.waiting_cycles = result.total.cycles}));
  EXPECT_EQ(result.outputs[0].reals(), with_values(network, on_cores(1)).outputs[0].reals());

  // Behind a cache the input is fetched once, and the result need not leave it.
  target.hardware.system_cache_bytes = 64 << 10;
  const runner::Counters cached = with_values(network, target).total;
  EXPECT_EQ(cached.interconnect_bytes, result.total.interconnect_bytes);
  EXPECT_EQ(cached.dram_write_bytes, 0);
}

TEST(Cores, APinThatTheyCannotRunIsRefused) {
  const auto building = [](int64_t cores, const std::string& layers) {
    return [=] { studies::build(conv_pair(), pinned(cores, layers)); };
  };
  const std::string tile = "pixels: [1, 6], filters: 4, channels: 4";
  EXPECT_THAT(building(2, conv_pin("a", tile, "cores: 4, result: memory")),
              test::Refuses("system.cores is 2"));
  EXPECT_THAT(building(2, conv_pin("a", tile, "cores: 2, split: filters, result: memory")),
              test::Refuses("no filters for a second core"));
  EXPECT_THAT(building(2, conv_pin("a", tile, "cores: 2, result: sram") +
                              conv_pin("b", tile, "result: memory")),
              test::Refuses("layer 'b'", "SRAM of other cores"));
}

graph::Graph branching(int64_t batch, int64_t height) {
  return test::network(
      {batch, 3, height, 9},
      {"name: a, op: Conv, filters: 8, kernel: 3, pad: 1, activation: relu",
       "name: b, op: Conv, filters: 8, groups: 8, kernel: 5, pad: 2",
       "name: c, op: Conv, filters: 8, kernel: 1", "name: d, op: Add, input: [c, a]",
       "name: e, op: Concat, input: [d, b], attributes: {axis: 1}",
       "name: f, op: MaxPool, kernel: 3, stride: 2, pad: 1",
       "name: g, op: Conv, filters: 12, kernel: 1, stride: 2", "op: Sigmoid", "op: Flatten",
       "op: Gemm, features: 40"});
}

TEST(Cores, ChangeNoValueShowEveryTensorAndCanBeSavedAndPinned) {
  std::mt19937 random(1);
  std::set<std::pair<SplitBy, schedule::Home>> seen;
  for (int i = 0; i < 10; ++i) {
    const graph::Graph network = branching(1 + random() % 3, 5 + random() % 20);
    studies::Target target = on_cores(2 + random() % 6);
    target.hardware.system_cache_bytes = i % 2 << 12;
    EXPECT_EQ(with_values(network, target).outputs[0].reals(),
              with_values(network, on_cores(1)).outputs[0].reals());
    EXPECT_FALSE(studies::compare(network, target, {Lowering::fused},
                                  {.inputs = studies::make_inputs(network, {}, 1)})
                     .has_mismatch());

    const studies::Built built = studies::build(network, target);
    for_each_layer(built.decision.schedule, [&](const schedule::Layer& layer) {
      for (const schedule::Step& step : layer.steps) {
        if (step.split.cores > 1) seen.emplace(step.split.by, step.result);
      }
    });
    target.pins = std::make_shared<schedule::Pins>(
        formats::parse_schedule(formats::schedule_text(built.decision.schedule), "pins.yaml"));
    EXPECT_EQ(studies::build_program(network, target).instructions, built.program.instructions);
    EXPECT_EQ(isa::parse_program(isa::print_program({built.program})).program.instructions,
              built.program.instructions);
  }
  EXPECT_EQ(seen.size(), 3);
}

TEST(Cores, FourShareTheWorkAndOnesThatCannotHelpStayIdle) {
  const graph::Graph wide = test::network(
      {1, 16, 32, 32},
      {"op: Conv, filters: 16, kernel: 3, pad: 1", "op: Conv, filters: 16, kernel: 3, pad: 1"});
  const runner::Result four = studies::run(wide, on_cores(4), {});
  EXPECT_GT(studies::run(wide, on_cores(1), {}).total.cycles, 3.8 * as_real(four.total.cycles));
  EXPECT_LE(four.lower_bound_cycles, four.total.cycles);

  const graph::Graph narrow = test::network({1, 64}, {"op: Gemm, features: 4"});
  EXPECT_EQ(studies::run(narrow, on_cores(4), {}).total.cycles,
            studies::run(narrow, on_cores(1), {}).total.cycles);
}

TEST(Cores, OneMoreIsNeverSlower) {
  const graph::Graph source = formats::load_workload("strided");
  int64_t fewer = kLargest / 2;
  for (int64_t cores = 1; cores <= 8; ++cores) {
    studies::Target target;
    target.hardware.system_cores = cores;
    const int64_t cycles = studies::run(source, target, {}).total.cycles;
    EXPECT_LE(as_real(cycles), (1 + kTieShare) * as_real(fewer)) << cores;
    fewer = cycles;
  }
}

TEST(Cores, EachPaysForItsOwnBlocksAndAllForTheSharedOnes) {
  const isa::Area one = isa::estimate_area({});
  const isa::Area four = isa::estimate_area({.system_cores = 4, .system_cache_bytes = 1 << 20});
  EXPECT_DOUBLE_EQ(four[isa::Block::array], 4 * one[isa::Block::array]);
  EXPECT_DOUBLE_EQ(four[isa::Block::memory], one[isa::Block::memory]);
  EXPECT_EQ(one[isa::Block::interconnect] + one[isa::Block::cache], 0);
  // Four ports of 512 bytes, with a flip-flop of 4 gates and a multiplexer of 2 for each bit.
  EXPECT_NEAR(four[isa::Block::interconnect], 4 * 4096 * 6 * 5.81e-7, 1e-9);
  EXPECT_GT(four[isa::Block::cache], 1024 * 0.003792);
}

}  // namespace
}  // namespace stridesim::compiler
