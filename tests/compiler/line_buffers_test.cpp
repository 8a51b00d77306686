// Whole layers and networks on an engine with line buffers.
#include <gtest/gtest.h>

#include "formats/schedule_file.hpp"
#include "studies/inputs.hpp"
#include "tests/compiler/random_designs.hpp"

namespace stridesim::compiler {
namespace {

studies::Target streaming(std::initializer_list<std::string_view> settings, Lowering lowering) {
  studies::Target target{test::hardware_with(settings), lowering};
  target.hardware.conv_input = isa::InputKind::lines;
  target.hardware.conv_rows = 72;
  target.hardware.conv_startup_cycles = 0;
  target.hardware.conv_large_stride = isa::LargeStride::dense;
  return target;
}

TEST(StreamingEngine, StreamsTheSkippedPixelsHoweverTheLayerIsTiled) {
  const graph::Graph graph =
      test::network({1, 8, 55, 55}, {"op: Conv, filters: 8, kernel: 3, stride: 4"});
  const auto busy = [&](Lowering lowering, std::string_view pixels) {
    studies::Target target = streaming({}, lowering);
    target.pins = std::make_shared<schedule::Pins>(formats::parse_schedule(
        fmt::format("{{version: 2, layers: [{{name: conv0, lowering: {}, steps: [{{kind: conv, "
                    "tile: {{pixels: {}, filters: 8, channels: 8, taps: [3, 3]}}, outer: pixels, "
                    "slots: {{weights: 1, input: 2, output: 2, lists: 1, sums: 2}}, "
                    "result: memory}}]}}]}}",
                    name_of(lowering), pixels),
        "pins.yaml"));
    return studies::run(graph, target, {}).total.compute_cycles;
  };
  for (const std::string_view pixels : {"[14, 14]", "[3, 14]", "[5, 4]", "[1, 1]"}) {
    EXPECT_EQ(busy(Lowering::none, pixels), 55 * 55) << pixels;
    EXPECT_EQ(busy(Lowering::fused, pixels), 42 * 42) << pixels;
  }
}

TEST(StreamingEngine, KeepsItsRowsFromTileToTile) {
  const graph::Graph graph =
      test::network({1, 8, 62, 62}, {"op: Conv, filters: 32, kernel: 3, pad: 1"});
  const studies::Target target = streaming({"conv.accumulator_bytes=64KiB"}, Lowering::none);
  // The sums of at most 8 rows fit. Padding streams like any pixel.
  EXPECT_EQ(studies::run(graph, target, {}).total.compute_cycles, 64 * 64);
}

TEST(StreamingEngine, ChangesNoValueAndStaysAboveTheLowerBound) {
  for (int64_t index = 0; index < 60; ++index) {
    Dice dice(26, index);
    const int64_t groups = dice.pick({1, 1, 3, 12});
    const int64_t kernel = dice.between(1, 5);
    const graph::Graph graph = test::network(
        dice.pick<Shape>({Shape{2, 12, 40}, Shape{1, 12, 17, 19}, Shape{1, 12, 9, 9, 10}}),
        {fmt::format(
            "op: Conv, filters: 24, groups: {}, kernel: {}, stride: {}, dilation: {}, pad: {}",
            groups, kernel, dice.between(1, 4), dice.between(1, 2), dice.between(0, 2))});
    studies::Target target = streaming({}, dice.pick<Lowering>({Lowering::none, Lowering::fused}));
    target.hardware.conv_rows = dice.pick({4, 16, 72});
    target.hardware.conv_line_bytes = dice.pick({384, 16'384});
    target.hardware.conv_depthwise_macs = dice.pick({0, 96});
    const runner::RunOptions values{.inputs = studies::make_inputs(graph, {}, 1)};
    const runner::Result lines = studies::run(graph, target, values);
    target.hardware.conv_input = isa::InputKind::taps;
    EXPECT_EQ(lines.outputs[0].reals(), studies::run(graph, target, values).outputs[0].reals())
        << "case " << index;
    EXPECT_GE(lines.total.cycles, lines.lower_bound_cycles) << "case " << index;
  }
}

// The memory is quick, so that the engine sets the pace.
TEST(SlowStreamingEngine, IsEstimatedNearTheSimulation) {
  std::vector<double> errors;
  for (int64_t index = 0; index < 20; ++index) {
    Dice dice(26, index);
    const graph::Graph graph = random_network(dice);
    studies::Target target = random_target(dice);
    target.with_trials = false;
    target.hardware.memory_device.reset();
    target.hardware.memory_latency_cycles = 4;
    target.hardware.conv_input = isa::InputKind::lines;
    target.hardware.conv_line_bytes = dice.pick({1024, 16'384});
    target.hardware.conv_large_stride =
        dice.pick<isa::LargeStride>({isa::LargeStride::none, isa::LargeStride::dense});
    if (target.hardware.conv_large_stride != isa::LargeStride::none)
      target.lowering = Lowering::none;
    const studies::Built built = studies::build(graph, target);
    double estimate = 0;
    for (const auto& forecast : built.decision.forecasts) estimate += as_real(forecast.cycles);
    const double cycles =
        as_real(runner::simulate(built.program, target.hardware, {}).total.cycles);
    errors.push_back(std::abs(estimate / cycles - 1));
  }
  // The bounds that hold for an engine that reads each tap.
  std::ranges::sort(errors);
  EXPECT_LE(errors[errors.size() / 2], 0.015);
  EXPECT_LE(errors.back(), 0.1);
}

}  // namespace
}  // namespace stridesim::compiler
