// One data movement costs the same, however the graph spells it.

#include <gmock/gmock.h>

#include <random>

#include "graph/evaluator.hpp"
#include "studies/inputs.hpp"
#include "studies/run.hpp"
#include "tests/support/networks.hpp"

namespace stridesim::studies {
namespace {

/// A Relu, so that the Conv's input may be on chip, then `slicing` from "r" to "s", then a Conv.
graph::Graph relu_then_conv(int64_t side, int64_t channels, int64_t kernel, int64_t stride,
                            const std::vector<graph::OperatorCall>& slicing = {},
                            const std::map<std::string, Shape>& lists = {}) {
  graph::NetworkBuilder builder("spelt", 13);
  const auto add_constant = [&](const std::string& name, const Tensor& tensor) {
    builder.add_constant(name, tensor.shape(), tensor.type(), graph::Constant(tensor));
  };
  builder.add_input("x", {1, channels, side, side}, ElementType::fp32);
  add_constant("w",
               Tensor::random(ElementType::fp32, {16, channels, kernel, kernel}, -1, 1, 1, "w"));
  for (const auto& [name, list] : lists)
    add_constant(name, Tensor::from_integers({std::ssize(list)}, list));
  builder.add_call({"relu", "Relu", {"x"}, {"r"}});
  for (const graph::OperatorCall& call : slicing) builder.add_call(call);
  builder.add_call({"conv",
                    "Conv",
                    {slicing.empty() ? "r" : "s", "w"},
                    {"y"},
                    {{"strides", Shape{stride, stride}}}});
  builder.add_output("y");
  return std::move(builder).finish();
}

void expect_same_cost_and_values(const graph::Graph& strided, Lowering lowering,
                                 const graph::Graph& spelt) {
  for (const isa::Hardware& hardware :
       {isa::Hardware{}, test::hardware_with({"slice.enabled=false"}),
        test::hardware_with({"slice.bytes_per_cycle=1", "sram.keeps_tensors=false"}),
        test::hardware_with({"dma.descriptor_rank=1", "sram.keeps_tensors=false"})}) {
    const runner::RunOptions options{.inputs = make_inputs(strided, {}, 1)};
    const runner::Result first = run(strided, {hardware, lowering}, options);
    const runner::Result second = run(spelt, {hardware}, options);
    EXPECT_EQ(first.total.cycles, second.total.cycles);
    EXPECT_EQ(first.outputs[0].floats(), second.outputs[0].floats());
  }
}

TEST(SlowSpelling, AStrideOfKernelOneCostsWhatASliceNodeDoes) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 8; ++trial) {
    const auto side = static_cast<int64_t>(8 + random() % 40);
    const auto channels = static_cast<int64_t>(1 + random() % 96);
    const auto stride = static_cast<int64_t>(2 + random() % 3);
    const graph::Graph spelt = relu_then_conv(
        side, channels, 1, 1, {{"slice", "Slice", {"r", "starts", "ends", "axes", "steps"}, {"s"}}},
        {{"starts", {0, 0}},
         {"ends", {side, side}},
         {"axes", {2, 3}},
         {"steps", {stride, stride}}});
    expect_same_cost_and_values(relu_then_conv(side, channels, 1, stride), Lowering::fused, spelt);
  }
}

TEST(SlowSpelling, GathersOfWindowsCostWhatAStrideSliceDoes) {
  const graph::Graph spelt =
      relu_then_conv(11, 24, 2, 2,
                     {{"rows", "Gather", {"r", "taps"}, {"g"}, {{"axis", int64_t{2}}}},
                      {"columns", "Gather", {"g", "taps"}, {"s"}, {{"axis", int64_t{3}}}}},
                     {{"taps", {0, 1, 3, 4, 6, 7, 9, 10}}});
  expect_same_cost_and_values(relu_then_conv(11, 24, 2, 3), Lowering::slice, spelt);
}

TEST(Spelling, APoolSkipsPixelsWithOrWithoutASliceUnit) {
  // 4 × 4 windows of 2 × 2 pixels, of 64 bytes each.
  const graph::Graph pool = test::network({1, 32, 16, 16}, {"op: MaxPool, kernel: 2, stride: 4"});
  for (const bool has_unit : {true, false}) {
    EXPECT_EQ(run(pool, {{.slice_enabled = has_unit}}, {}).total.dram_read_bytes, 64 * 64);
  }
}

TEST(SlowSpelling, AnyGatherKeepsItsValues) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 60; ++trial) {
    // The taps of some windows: often all that fit, and sometimes with one tap astray.
    const Window window{static_cast<int64_t>(1 + random() % 3),
                        static_cast<int64_t>(1 + random() % 4),
                        static_cast<int64_t>(1 + random() % 2)};
    Shape taps;
    for (int64_t i = 0; i < (window.outputs(13) - (trial % 5 == 0 ? 1 : 0)) * window.kernel; ++i) {
      taps.push_back(i / window.kernel * window.stride + i % window.kernel * window.dilation);
    }
    if (trial % 3 == 0) taps.back() = 0;
    const graph::Graph spelt = relu_then_conv(
        13, 2, 1, 1, {{"rows", "Gather", {"r", "taps"}, {"s"}, {{"axis", int64_t{2}}}}},
        {{"taps", taps}});
    const std::vector<Tensor> inputs = make_inputs(spelt, {}, 1);
    EXPECT_THAT(
        run(spelt, {.precision = Precision::fp32}, {.inputs = inputs}).outputs[0].floats(),
        testing::Pointwise(testing::FloatNear(1e-5F), graph::evaluate(spelt, inputs)[0].floats()));
  }
}

}  // namespace
}  // namespace stridesim::studies
