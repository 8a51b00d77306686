// Engines with a largest stride, kernel or dilation.
#include <gmock/gmock.h>

#include "formats/workload.hpp"
#include "graph/evaluator.hpp"
#include "studies/inputs.hpp"
#include "tests/compiler/random_designs.hpp"
#include "tests/support/expect.hpp"

namespace stridesim::compiler {
namespace {

using test::hardware_with;

TEST(EngineLimits, EachPhaseIsPassesOverTheSameTile) {
  const graph::Graph graph =
      test::network({1, 32, 21, 21}, {"op: Conv, filters: 32, kernel: 3, stride: 2"});
  const runner::Result free = studies::run(graph, {hardware_with({"conv.startup_cycles=0"})}, {});
  const runner::Result limited = studies::run(
      graph, {hardware_with({"conv.startup_cycles=0", "conv.max_stride=1"}), Lowering::phase}, {});
  // The phases have 4, 2, 2 and 1 taps, each a pass over 100 pixels.
  EXPECT_EQ(limited.total.compute_cycles, 9 * 100);
  EXPECT_EQ(limited.total.fp16_macs, free.total.fp16_macs);
  EXPECT_EQ(limited.total.cycle_causes[runner::Cause::copy], 0);
}

TEST(EngineLimits, TheEngineFaultsWhoeverWroteTheProgram) {
  const graph::Graph graph =
      test::network({1, 8, 16, 16}, {"op: Conv, filters: 8, kernel: 3, stride: 2, dilation: 2"});
  const studies::Built built = studies::build(graph, {});
  for (const isa::WindowLimit& limit : isa::kWindowLimits) {
    const isa::Hardware hardware = hardware_with({fmt::format("{}=1", limit.key)});
    const std::string key(limit.key);
    EXPECT_THAT([&] { runner::simulate(built.program, hardware, {}); }, test::Refuses(key));
    EXPECT_THAT(([&] { studies::build(graph, {hardware, Lowering::none}); }), test::Refuses(key));
  }
}

/// Its weights are an input too, so that the DMA must gather them in the order of the parts.
graph::Graph conv_of_two_inputs(Dice& dice) {
  const int64_t groups = dice.pick({1, 1, 3});
  const int64_t channels = dice.pick({1, 3, 9});
  const int64_t height = dice.between(1, 5);
  const int64_t width = dice.between(1, 5);
  graph::Graph graph = test::network(
      {1, groups * channels, 14, 15},
      {fmt::format("op: Conv, filters: 6, groups: {}, kernel: [{}, {}], stride: [{}, {}], "
                   "dilation: [{}, {}], pad: {}",
                   groups, height, width, dice.between(1, 4), dice.between(1, 4),
                   dice.between(1, 3), dice.between(1, 3), dice.between(0, 3))});
  const graph::ValueId weights = graph.nodes[0].inputs[graph::Conv::kWeights];
  graph.values[weights].constant.reset();
  graph.inputs.push_back({"w", weights});
  return graph;
}

TEST(EngineLimits, EveryLoweringGivesTheEvaluatorsValuesForComputedWeights) {
  for (int64_t index = 0; index < 60; ++index) {
    Dice dice(28, index);
    const graph::Graph graph = conv_of_two_inputs(dice);
    studies::Target target{hardware_with({"conv.rows=4", "conv.cols=4"}),
                           lowering::kMethods.at(1 + index % 6).id, Precision::fp32};
    target.hardware.sram_bytes = dice.pick({1024, 65'536});
    for (const isa::WindowLimit& limit : isa::kWindowLimits)
      target.hardware.*limit.most = dice.between(1, 3);
    const std::vector<Tensor> inputs = studies::make_inputs(graph, {}, 1);
    EXPECT_THAT(studies::run(graph, target, {.inputs = inputs}).outputs[0].floats(),
                testing::Pointwise(testing::FloatNear(1e-4F), evaluate(graph, inputs)[0].floats()))
        << "case " << index;
  }
}

TEST(EngineLimits, TheTilesChangeNoBitOfAReorderedSum) {
  const graph::Graph graph =
      test::network({1, 10, 19, 19}, {"op: Conv, filters: 8, kernel: 5, stride: 2, pad: 2"});
  const auto outputs = [&](std::string_view sram) {
    const studies::Target target{hardware_with({"conv.rows=4", "conv.cols=4", "conv.max_stride=1",
                                                "conv.max_kernel=2", sram}),
                                 Lowering::phase, Precision::fp32};
    return studies::run(graph, target, {.inputs = studies::make_inputs(graph, {}, 1)})
        .outputs[0]
        .floats();
  };
  EXPECT_EQ(outputs("sram.bytes=768"), outputs("sram.bytes=1MiB"));
}

TEST(SlowEngineLimits, CostResNet50Little) {
  const graph::Graph resnet = formats::load_workload("resnet50");
  const auto cycles = [&](std::initializer_list<std::string_view> settings) {
    return as_real(studies::run(resnet, {hardware_with(settings)}, {}).total.cycles);
  };
  EXPECT_LE(cycles({"conv.max_stride=1"}), 1.1 * cycles({}));
  EXPECT_LE(cycles({"conv.max_stride=1", "conv.max_kernel=3"}), 1.2 * cycles({}));
}

}  // namespace
}  // namespace stridesim::compiler
