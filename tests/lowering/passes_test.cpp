#include "graph/evaluator.hpp"
#include "lowering/conv_rewrites.hpp"
#include "lowering/folding.hpp"
#include "lowering/precision.hpp"
#include "lowering/support.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/networks.hpp"

namespace stridesim::lowering {
namespace {

using graph::Graph;
using test::network;
using test::Refuses;
using testing::ElementsAre;

Graph rewritten(Graph graph, Lowering lowering) {
  rewrite_convs(graph, {}, [&](const graph::Node&) { return lowering; });
  verify(graph);
  return graph;
}

Graph folded(Graph graph) {
  fold_into_convs(graph);
  verify(graph);
  return graph;
}

std::vector<float> outputs_of(const Graph& graph) {
  const Shape& shape = graph.values[graph.inputs[0].value].shape;
  return evaluate(graph, {Tensor::random(ElementType::fp32, shape, -1, 1, 1, "x")})[0].floats();
}

void expect_same_values(const Graph& changed, const Graph& source) {
  EXPECT_THAT(outputs_of(changed),
              testing::Pointwise(testing::FloatNear(1e-5F), outputs_of(source)));
}

TEST(Strides, EachAxisIsDecidedAlone) {
  const Graph source =
      network({1, 2, 9, 12},
              {"op: Conv, filters: 3, kernel: [3, 2], stride: [2, 3], dilation: [1, 2], pad: 1"});
  const Graph graph = rewritten(source, Lowering::slice);

  ASSERT_EQ(graph.nodes.size(), 3);
  EXPECT_THAT(std::get<graph::Pad>(graph.nodes[0].primitive).before, ElementsAre(0, 0, 1, 1));
  // The height keeps its 11 padded rows. The 14 padded columns hold (14 − 3) / 3 + 1 = 4 windows.
  EXPECT_THAT(graph.values[graph.nodes[1].output].shape, ElementsAre(1, 2, 11, 8));
  EXPECT_THAT(std::get<graph::Conv>(graph.nodes[2].primitive).windows,
              ElementsAre(Window{3, 2}, Window{2, 2}));
  EXPECT_EQ(graph.sources[0].lowering, "slice");
  expect_same_values(graph, source);
}

TEST(Strides, FusedIsTheSameGraphDoneInTheLoads) {
  const Graph graph = rewritten(network({1, 2, 9}, {"op: Conv, filters: 3, kernel: 2, stride: 3"}),
                                Lowering::fused);
  ASSERT_EQ(graph.nodes.size(), 2);  // There is no padding, so no Pad.
  EXPECT_TRUE(std::holds_alternative<graph::StrideSlice>(graph.nodes[0].primitive));
  EXPECT_TRUE(graph.nodes[0].in_load);
}

TEST(Strides, StrideEqualToKernelIsLeftAlone) {
  const Graph graph =
      rewritten(network({1, 2, 9, 9}, {"op: Conv, filters: 3, kernel: 2, stride: 2, pad: 1"}),
                Lowering::slice);
  EXPECT_EQ(graph.nodes.size(), 1);
  EXPECT_EQ(graph.sources[0].lowering, "");
}

TEST(Strides, InflateGrowsTheKernelAndTheEndPadding) {
  const Graph source = network(
      {1, 2, 9, 12}, {"op: Conv, filters: 3, kernel: [3, 2], stride: [2, 5], dilation: 2, pad: 1"});
  const Graph graph = rewritten(source, Lowering::inflate);
  ASSERT_EQ(graph.nodes.size(), 1);
  // Three more taps, two apart, need six more columns.
  EXPECT_THAT(std::get<graph::Conv>(graph.nodes[0].primitive).windows,
              ElementsAre(Window{3, 2, 2, 1, 1}, Window{5, 5, 2, 1, 7}));
  expect_same_values(graph, source);
}

TEST(Strides, SubsampleTakesTheLargestLegalDivisor) {
  const Graph source = network({1, 2, 20, 20}, {"op: Conv, filters: 3, kernel: 4, stride: [6, 7]"});
  const Graph graph = rewritten(source, Lowering::subsample);
  const auto& conv = std::get<graph::Conv>(graph.nodes[0].primitive);
  EXPECT_THAT(conv.windows, ElementsAre(Window{4, 3}, Window{4, 1}));
  EXPECT_THAT(conv.keep_every, ElementsAre(2, 7));
  expect_same_values(graph, source);
}

TEST(Strides, ConvsThatNeedTheSameSliceShareIt) {
  const Graph source =
      network({1, 2, 10}, {"name: a, op: Conv, filters: 3, kernel: 2, stride: 4, pad: 1",
                           "name: b, input: x, op: Conv, filters: 3, kernel: 2, stride: 4, pad: 1",
                           "name: c, input: x, op: Conv, filters: 3, kernel: 1, stride: 4, pad: 1",
                           "name: d, op: Add, input: [a, b]", "op: Add, input: [c, d]"});
  const Graph graph = rewritten(source, Lowering::slice);
  EXPECT_EQ(graph.nodes.size(), source.nodes.size() + 3);  // One Pad and two StrideSlices.
  expect_same_values(graph, source);
}

TEST(Folding, AResidualBlockBecomesTwoConvs) {
  const Graph source =
      network({1, 4, 6, 6}, {"name: a, op: Conv, filters: 5, kernel: 1, batch_norm: true",
                             "name: b, input: x, op: Conv, filters: 5, kernel: 3, pad: 1",
                             "name: sum, op: Add, input: [a, b], activation: relu"});
  const Graph graph = folded(source);

  ASSERT_EQ(graph.nodes.size(), 2);
  // The add goes to the later Conv, for which the earlier one's result is ready.
  EXPECT_EQ(graph.nodes[1].inputs[graph::Conv::kResidual], graph.nodes[0].output);
  EXPECT_EQ(std::get<graph::Conv>(graph.nodes[1].primitive).residual_clamp.low, 0);
  expect_same_values(graph, source);
}

TEST(Folding, NothingFoldsPastAnActivationOrASecondReader) {
  const Graph after_relu =
      network({1, 4, 6}, {"op: Conv, filters: 5, kernel: 1", "op: Relu, batch_norm: true"});
  EXPECT_EQ(folded(after_relu).nodes.size(), 2);
  expect_same_values(folded(after_relu), after_relu);

  const Graph read_twice = network({1, 4, 6}, {"name: a, op: Conv, filters: 5, kernel: 1",
                                               "name: r, op: Relu", "op: Add, input: [a, r]"});
  EXPECT_EQ(folded(read_twice).nodes.size(), 3);
}

TEST(Precision, FloatModelsTakeTheHardwaresFirstType) {
  Graph graph = network({1, 4, 6}, {"op: Conv, filters: 5, kernel: 1"});
  const isa::Hardware hardware = test::hardware_with({"conv.types=fp16"});
  EXPECT_THAT([&] { set_precision(graph, hardware, Precision::fp32); }, Refuses("conv.types"));
  set_precision(graph, hardware, Precision::keep);
  EXPECT_THAT([&] { require_support(graph, hardware); }, Refuses("fp32", "--precision"));
  set_precision(graph, hardware, Precision::standard);
  EXPECT_EQ(graph.values[graph.nodes[0].output].type, ElementType::fp16);
  EXPECT_EQ(graph.outputs[0].model_type, ElementType::fp32);
}

Grounds grounds_against(const Graph& graph, const isa::Hardware& hardware) {
  try {
    within("a file", [&] { require_support(graph, hardware); });
  } catch (const Error& refusal) {
    return refusal.grounds();
  }
  return {};
}

TEST(Support, ARefusalCarriesItsKindAndKey) {
  // The name of a node must not be taken for a key.
  const Graph source =
      network({1, 2, 20}, {"name: sram.bytes, op: Conv, filters: 3, kernel: 1, stride: 2"});
  EXPECT_EQ(grounds_against(rewritten(source, Lowering::none), {}),
            Grounds::hardware("conv.large_stride"));
  EXPECT_EQ(grounds_against(rewritten(source, Lowering::inflate), {.limits_kernel = 1}),
            Grounds::hardware("limits.kernel"));

  Graph faulty = rewritten(source, Lowering::slice);
  std::get<graph::Conv>(faulty.nodes.back().primitive).windows[0].stride = 2;
  EXPECT_EQ(grounds_against(faulty, {}), (Grounds{RefusalKind::lowering, "conv.large_stride"}));
}

TEST(Support, HoldsAConvTransposeToItsOwnWidth) {
  graph::NetworkBuilder builder("net", graph::kLatestOpset);
  builder.add_input("x", {1, 1, 1, 3000}, ElementType::fp16);
  builder.add_input("w", {1, 1, 1, 2}, ElementType::fp16);
  builder.add_call({"", "ConvTranspose", {"x", "w"}, {"y"}, {{"strides", Shape{1, 2}}}});
  builder.add_output("y");
  const Graph graph = std::move(builder).finish();
  EXPECT_THAT(limits_broken_by_source(graph, {.limits_width = 4096}), testing::IsEmpty());
  EXPECT_THAT(limits_broken_by_source(graph, {.limits_width = 2048}).at(0).reason,
              testing::HasSubstr("in the source, its input width is 3000"));
}

TEST(Support, NamesEveryConvWithALargeStride) {
  const Graph graph =
      network({1, 2, 20}, {"name: one, op: Conv, filters: 3, kernel: 1, stride: 2",
                           "name: two, op: Conv, filters: 3, kernel: 2, stride: 3"});
  EXPECT_THAT([&] { require_support(graph, {}); }, Refuses("'one'", "'two'", "stride"));
}

}  // namespace
}  // namespace stridesim::lowering
