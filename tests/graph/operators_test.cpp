// The forms that ONNX's test suite lacks, and refusals. See also studies/onnx_suite_test.cpp.

#include <fmt/core.h>

#include "graph/operators/table.hpp"
#include "tests/graph/single_call.hpp"
#include "tests/support/generated_docs.hpp"

namespace stridesim::graph {
namespace {

using enum ElementType;
using testing::DoubleNear;
using testing::ElementsAre;

void expect_near(const Single& call, const std::vector<double>& values) {
  EXPECT_THAT(call.result().reals(), testing::Pointwise(DoubleNear(1e-5), values)) << call.op;
}

TEST(Operators, ThePageListsThemAll) {
  std::string table;
  for (const Operator& entry : all_operators())
    table += fmt::format("{}{}", table.empty() ? "" : ", ", entry.name);
  table += ".\n";
  test::expect_generated_section("docs/operators.md", "operators", table);
}

TEST(Operators, GeluIsExactOrApproximated) {
  // Φ(1) = 0.841345, and (1 + tanh(0.797885 · 1.044715)) / 2 = 0.841192.
  const Tensor x = reals({2}, {1, -1});
  expect_near({"Gelu", {x}}, {0.841345, -0.158655});
  expect_near({"Gelu", {x}, {{"approximate", "tanh"}}}, {0.841192, -0.158808});
}

TEST(Operators, SoftmaxSpannedTheLaterAxesBeforeOpset13) {
  const Tensor x = reals({1, 2, 2}, {7, 7, 7, 7});
  expect_near({"Softmax", {x}, {{"axis", 1}}, 12}, {0.25, 0.25, 0.25, 0.25});
  expect_near({"Softmax", {x}, {{"axis", 1}}, 13}, {0.5, 0.5, 0.5, 0.5});
}

TEST(Operators, PadWrapsReflectsAndCrops) {
  const Tensor x = counting({3});
  expect_values({"Pad", {x, list({4, 1})}, {{"mode", "wrap"}}}, {3, 1, 2, 3, 1, 2, 3, 1});
  expect_values({"Pad", {x, list({3, 0})}, {{"mode", "reflect"}}}, {2, 3, 2, 1, 2, 3});
  expect_values({"Pad", {counting({1, 3}), list({-1, 1}), reals({}, {9}), list({-1})}}, {2, 3, 9});
  expect_refusal({"Pad", {x, list({-2, -2})}}, "remove more");
}

TEST(Operators, SliceTakesExtremeBoundsInEitherDirection) {
  const Tensor x = counting({5});
  const auto slice = [&](int64_t start, int64_t end, int64_t step) {
    return Single{"Slice", {x, list({start}), list({end}), list({0}), list({step})}};
  };
  expect_values(slice(kLargest, -kLargest - 1, -2), {5, 3, 1});
  expect_values(slice(1, kLargest, kLargest), {2});
  expect_shape(slice(3, 1, 1), {0});
  expect_refusal(slice(0, 1, 0), "step is 0");
}

TEST(Operators, ResizeAntialiasesAlongChosenAxes) {
  // Halving 1 2 3 4 weighs four taps by 1 3 3 1 over 8, with the edges repeated.
  const Attributes attributes{{"mode", "linear"}, {"antialias", 1}, {"axes", Shape{1}}};
  const Tensor none = reals({0}, {});
  expect_near({"Resize", {counting({1, 4}), none, reals({1}, {0.5})}, attributes},
              {13.0 / 8, 27.0 / 8});
  expect_shape({"Resize",
                {counting({2, 4}), none, none, list({8, 8})},
                {{"keep_aspect_ratio_policy", "not_larger"}}},
               {4, 8});
  expect_refusal({"Resize", {counting({4}), none, reals({1}, {1e30})}}, "outside 1 to");
}

TEST(Operators, MatMulBroadcastsBatchesAndTakesVectors) {
  // [1 2] and [3 4], each times the columns [1 2] and [3 4].
  const Single batches{"MatMul", {counting({2, 1, 1, 2}), counting({2, 2, 1})}};
  expect_values(batches, {5, 11, 11, 25});
  expect_shape(batches, {2, 2, 1, 1});
  EXPECT_EQ(batches.graph().sources[0].macs, 8);
  expect_shape({"MatMul", {counting({3}), counting({3})}}, {});
  expect_refusal({"MatMul", {counting({3}), counting({2})}}, "cannot be multiplied");
}

TEST(Operators, ConvTransposeKeepsGroupsApartAndCountsNoZeros) {
  // Each input scales a copy of its channel's kernel: 1·[1 2], 2·[1 2]; 3·[3 4], 4·[3 4].
  const Single call{"ConvTranspose",
                    {counting({1, 2, 2}), counting({2, 1, 2})},
                    {{"group", 2}, {"strides", Shape{3}}}};
  expect_values(call, {1, 2, 0, 2, 4, 9, 12, 0, 12, 16});
  EXPECT_EQ(call.graph().sources[0].macs, 8);
}

TEST(Operators, AHugeConstantIsNotMadeForItsShape) {
  NetworkBuilder builder("net", kLatestOpset);
  builder.add_constant("sizes", {2}, int64, Constant(list({1 << 16, 1 << 16})));
  builder.add_call({"", "ConstantOfShape", {"sizes"}, {"huge"}});
  builder.add_call({"", "Exp", {"huge"}, {"curve"}});
  builder.add_call({"", "Size", {"curve"}, {"count"}});
  EXPECT_THAT(read_constant(*builder.find("count")).integers(), ElementsAre(int64_t{1} << 32));
}

TEST(Operators, AGivenInputServesAsAParameterWhileTheDataStaysAnInput) {
  NetworkBuilder builder("net", kLatestOpset);
  builder.add_given_input("x", counting({5}), fp32);
  builder.add_given_input("shape", list({1, 5}), int64);
  builder.add_call({"", "Reshape", {"x", "shape"}, {"row"}});
  builder.add_call({"", "Split", {"row"}, {"a", "b"}, {{"axis", 1}, {"num_outputs", 2}}});
  builder.add_call({"", "Dropout", {"b"}, {"y", "unread mask"}});
  builder.add_output("y");
  const Graph graph = std::move(builder).finish();
  EXPECT_THAT(evaluate(graph, {reals({5}, {5, 6, 7, 8, 9})})[0].reals(), ElementsAre(8, 9));
}

}  // namespace
}  // namespace stridesim::graph
