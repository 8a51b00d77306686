// Work that the compiler spares: each case counts what is left, and checks the values.

#include <gmock/gmock.h>

#include "studies/compare.hpp"
#include "studies/inputs.hpp"
#include "tests/support/calls.hpp"
#include "tests/support/networks.hpp"

namespace stridesim::compiler {
namespace {

using runner::Result;

/// Every tensor goes to memory, and each byte counts once.
isa::Hardware spilling() {
  return {.sram_keeps_tensors = false, .memory_device = std::nullopt, .memory_line_bytes = 1};
}

studies::Comparison checked(const graph::Graph& network,
                            const isa::Hardware& hardware = spilling()) {
  studies::Comparison comparison = studies::compare(
      network, {.hardware = hardware, .with_trials = false}, studies::rewriting_lowerings(),
      {.inputs = studies::make_inputs(network, {}, 1)});
  EXPECT_FALSE(comparison.has_mismatch());
  return comparison;
}

TEST(Savings, ProducersWriteStraightIntoAConcat) {
  const Result result =
      checked(test::network({1, 8, 6, 6},
                            {"name: a, op: Conv, filters: 32, kernel: 1",
                             "name: b, op: Conv, filters: 16, kernel: 3, pad: 1",
                             "name: join, op: Concat, input: [a, b], attributes: {axis: 1}"}))
          .reference()
          .result;
  EXPECT_EQ(result.layers.back().counters.cycles, 0);
  EXPECT_EQ(result.total.dram_write_bytes, 2 * (32 + 16) * 36);
}

TEST(Savings, AConvTransposeMultipliesNoZeros) {
  const auto macs = [](std::string_view keys) {
    return checked(test::network({1, 4, 5, 5}, {keys})).reference().result.total.fp16_macs;
  };
  EXPECT_EQ(macs("op: ConvTranspose, filters: 3, kernel: 2, stride: 2"), 25 * 4 * 3 * 4);
  // Along each axis, the 5 even outputs meet 1 tap and the 4 odd ones meet 2.
  EXPECT_EQ(macs("op: ConvTranspose, filters: 3, kernel: 3, stride: 2, pad: 1"), 13 * 13 * 4 * 3);
}

TEST(Savings, AConvTransposeGivesItsTapsAtEveryPhase) {
  // 1, 10 spread by 2 under the taps 1, 2, 3, 4 is 1, 2, 13, 24, 30, 40. The pads crop one a side.
  test::Calls net;
  const std::string x = net.input(test::floats({1, 1, 2}, {1, 10}));
  const auto transposed = [&](const std::vector<double>& taps, int64_t stride, int64_t pad) {
    return net.values(
        net.call("ConvTranspose",
                 {x, test::floats({1, 1, std::ssize(taps)}, taps), test::floats({1}, {100})},
                 {{"strides", Shape{stride}}, {"pads", Shape{pad, pad}}}));
  };
  EXPECT_THAT(transposed({1, 2, 3, 4}, 2, 1), testing::ElementsAre(102, 113, 124, 130));
  EXPECT_THAT(transposed({1, 2, 3}, 2, 0), testing::ElementsAre(101, 102, 113, 120, 130));
  EXPECT_THAT(transposed({2}, 3, 0), testing::ElementsAre(102, 100, 100, 120));
}

TEST(Savings, ADepthToSpaceIsDoneByTheStoresOfTheConvBefore) {
  for (const auto& [mode, size] : {std::pair{"DCR", 2}, {"CRD", 2}, {"CRD", 3}}) {
    const int64_t filters = 32 * size;  // So each row of a block fills the array's 32 columns.
    const auto run = [&, mode = mode, size = size](int64_t count) {
      return checked(test::network(
                         {2, 3, 5, 7},
                         {fmt::format("op: Conv, filters: {}, kernel: 3, pad: 1, activation: relu",
                                      count),
                          fmt::format("op: DepthToSpace, attributes: {{mode: {}, blocksize: {}}}",
                                      mode, size)}))
          .reference()
          .result;
    };
    const Result folded = run(filters * size);
    ASSERT_EQ(folded.layers.size(), 1) << mode;
    EXPECT_EQ(folded.total.dram_write_bytes, 2 * (2 * 5 * 7) * filters * size);
    // One pass of the array makes all of so few filters, and a Conv for each row would take more.
    EXPECT_EQ(run(size * size).layers.size(), 2) << mode;
  }
}

TEST(Savings, ANearestResizeReadsEachPixelOnce) {
  const Result result =
      checked(test::network({1, 8, 4, 4}, {"op: Resize, constants: [[], [1.0, 1.0, 2.0, 3.0]]"}))
          .reference()
          .result;
  EXPECT_EQ(result.total.dram_read_bytes,
            2 * (8 * 16 + 6));  // With the ones that it is multiplied by.
  EXPECT_EQ(result.total.dram_write_bytes, 2 * 8 * 16 * 6);
}

TEST(Savings, ANearestResizeWritesStraightIntoAConcat) {
  constexpr int64_t kImage = 2 * 8 * 6 * 4;
  for (const int axis : {0, 1, 2, 3}) {
    const Result result =
        checked(test::network(
                    {2, 8, 6, 4},
                    {"name: whole, op: Relu", "op: MaxPool, kernel: 2, stride: 2",
                     "name: up, op: Resize, constants: [[], [1.0, 1.0, 2.0, 2.0]]",
                     fmt::format("op: Concat, input: [up, whole], attributes: {{axis: {}}}", axis),
                     fmt::format("op: Conv, filters: {}, kernel: 1", axis == 1 ? 16 : 8)}))
            .reference()
            .result;
    EXPECT_EQ(result.layers.at(3).counters.cycles, 0) << axis;
    // The two parts, the pooled image and the Conv's result, in fp16.
    EXPECT_EQ(result.total.dram_write_bytes, 2 * (2 * kImage + kImage / 4 + 2 * kImage)) << axis;
  }
}

TEST(Savings, AReshapedPartSetsTheLayoutOfAConcatOnlyIfNoneIsLarger) {
  const auto concat_of = [](int64_t other_columns) {
    test::Calls net;
    const std::string image = net.call("Sigmoid", {net.input(test::noise({1, 4, 3, 2}, 1))});
    const std::string flat = net.call("Reshape", {image, test::integers({1, 4, 6})});
    const std::string rows = net.call("Tanh", {net.input(test::noise({1, 4, other_columns}, 2))});
    const std::string whole = net.call("Concat", {flat, rows}, {{"axis", int64_t{2}}});
    net.values(whole);
    return net.run({whole}, Precision::fp16, spilling()).layers.back().counters;
  };
  EXPECT_EQ(concat_of(5).dram_write_bytes, 0);
  EXPECT_EQ(concat_of(7).dram_write_bytes, 2 * 4 * 6);  // The reshaped part alone is copied.
}

TEST(Savings, AnInt8SiluIsATableWhereTheHardwareHasOne) {
  const graph::Graph network = test::network(
      {1, 8, 6, 6}, {"op: Identity, quantize: {scale: 0.01}",
                     "name: conv, op: Conv, filters: 8, kernel: 1, quantize_weights: {}, quantize: "
                     "{scale: 0.02, zero_point: 5}",
                     "name: gate, op: Sigmoid, quantize: {scale: 0.004, zero_point: -128}",
                     "op: Mul, input: [conv, gate], quantize: {scale: 0.01, zero_point: -90}"});
  isa::Hardware without = spilling();
  without.output_table = false;
  const Result table = checked(network).reference().result;
  const Result vector = checked(network, without).reference().result;
  EXPECT_EQ(table.layers.size() + 2, vector.layers.size());
  EXPECT_EQ(table.total.dram_write_bytes + 2 * 8 * 36, vector.total.dram_write_bytes);
  EXPECT_EQ(table.outputs[0].reals(), vector.outputs[0].reals());
}

TEST(Savings, EveryVariantThatCanMakesOnlyThePixelsThatAreRead) {
  const studies::Comparison comparison = checked(test::network(
      {1, 4, 9, 9}, {"name: wide, op: Conv, filters: 8, kernel: 3, pad: 1",
                     "name: point, op: Conv, filters: 8, kernel: 1, activation: relu",
                     "name: a, op: Conv, filters: 2, kernel: 1, stride: 2",
                     "name: b, input: point, op: Conv, filters: 2, kernel: 1, stride: 2",
                     "op: Sub, input: [a, b]"}));
  for (const auto& [name, result, needs] : comparison.variants) {
    const int64_t pixels = name == "inflate" ? 81 : 25;  // It multiplies the others by zero.
    EXPECT_EQ(result.layers[0].counters.fp16_macs, pixels * 8 * 4 * 9) << name;
    EXPECT_EQ(result.layers[1].counters.dram_write_bytes, 2 * pixels * 8) << name;
  }
}

TEST(Savings, DroppingPixelsChangesNoBitOfAConstantThatIsAddedInFp32) {
  test::Calls net;
  const std::string x = net.input(test::noise({1, 8, 8, 8}, 1));
  const std::string conv =
      net.call("Conv", {x, test::noise({8, 8, 3, 3}, 2)}, {{"pads", Shape{1, 1, 1, 1}}});
  // The first partial sum is inside the operator, so it stays fp32 in an fp16 run.
  const std::string sum = net.call("Sum", {conv, test::noise({1, 8, 8, 8}, 3), x});
  const std::string y =
      net.call("Conv", {sum, test::noise({8, 8, 1, 1}, 4)}, {{"strides", Shape{2, 2}}});
  EXPECT_EQ(net.run({y}, Precision::fp16).outputs[0].reals(),
            net.run({y, sum}, Precision::fp16).outputs[0].reals());
}

TEST(Savings, APixelThatOneReaderNeedsIsKept) {
  const Result result =
      checked(
          test::network({1, 4, 12, 12},
                        {"name: point, op: Conv, filters: 8, kernel: 1",
                         "name: a, op: Conv, filters: 2, kernel: 1, stride: [4, 2]",
                         "name: b, input: point, op: Conv, filters: 2, kernel: 1, stride: [6, 3]",
                         "name: c, op: GlobalMaxPool", "op: Sub, input: [a, c]"}))
          .reference()
          .result;
  EXPECT_EQ(result.layers[0].counters.fp16_macs, 6 * 12 * 8 * 4);  // Every other row, whole.
}

TEST(Bounds, ALayersLowerBoundNamesWhatSetsIt) {
  const graph::Graph network = test::network(
      {1, 32, 8, 8},
      {"op: Conv, filters: 32, kernel: 3, pad: 1, bias: false", "op: Sigmoid", "op: Tanh"});
  const isa::Hardware hardware{.memory_device = std::nullopt, .memory_bytes_per_cycle = 64};
  const Result result = studies::run(network, {.hardware = hardware, .with_trials = false}, {});
  const auto bound = [&](int layer) {
    return runner::lower_bound_of(result.layers[layer].layer.work, hardware);
  };
  EXPECT_THAT(bound(0), testing::FieldsAre(64 * 9, runner::Limit::array));
  EXPECT_THAT(bound(1), testing::FieldsAre(32 * 64 / 64, runner::Limit::vector));
  EXPECT_THAT(bound(2), testing::FieldsAre(2 * 32 * 64 / 64, runner::Limit::memory));
}

}  // namespace
}  // namespace stridesim::compiler
