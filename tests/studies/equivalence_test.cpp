// What `verify` catches in a lowering whose inner tensors have other names.

#include "studies/checks/equivalence.hpp"

#include "tests/support/calls.hpp"

namespace stridesim::studies {
namespace {

struct Spelling {
  std::optional<int64_t> slice_start;    ///< Without one, the Conv has its stride.
  ElementType type = ElementType::fp32;  ///< With int8, it is in QDQ form.
  double bias = 0.25;
  bool scales_first = false;
};

/// A 1×1 Conv of stride 2 between two Relus, then a mean over 4,096 pixels.
graph::Graph averaged(const Spelling& how, const Tensor& image) {
  test::Calls net;
  const bool is_quantized = how.type == ElementType::int8;
  const ElementType real = is_quantized ? ElementType::fp32 : how.type;
  const auto stored = [&](const test::Calls::Operand& x) -> test::Calls::Operand {
    if (!is_quantized) return x;
    const Tensor scale = test::floats({}, {1.0 / 64});
    const Tensor zero = test::integers({0}, how.type).reshaped({});
    return net.call("DequantizeLinear",
                    {net.call("QuantizeLinear", {x, scale, zero}), scale, zero});
  };
  const Tensor half = test::floats({}, {0.5}).converted(real);
  test::Calls::Operand x = stored(net.call("Relu", {stored(net.input(image.converted(real)))}));
  if (how.scales_first) x = net.call("Mul", {x, half});
  if (how.slice_start) {
    x = net.call("Slice",
                 {x, test::integers({*how.slice_start, *how.slice_start}),
                  test::integers({128, 128}), test::integers({2, 3}), test::integers({2, 2})});
  }
  std::vector<test::Calls::Operand> operands{x,
                                             stored(test::noise({4, 4, 1, 1}, 2).converted(real))};
  if (how.bias != 0)
    operands.emplace_back(test::floats({4}, std::vector(4, how.bias)).converted(real));
  x = stored(net.call("Conv", operands, {{"strides", Shape(2, how.slice_start ? 1 : 2)}}));
  if (!how.scales_first) x = net.call("Mul", {x, half});
  graph::Graph graph = net.graph({net.call("GlobalAveragePool", {stored(x)})});
  graph.names = std::make_shared<std::vector<graph::NamedValue>>();
  return graph;
}

bool passes(const Spelling& source, const Spelling& lowered, std::optional<double> tolerance = {}) {
  const Tensor image = test::noise({1, 4, 128, 128}, 1);
  const graph::Graph ours = averaged(source, image);
  const graph::Graph theirs = averaged(lowered, image);
  return !check_equivalence({ours, theirs, {image}, {image}}, tolerance).first_difference;
}

TEST(Equivalence, AMeanDoesNotHideTheWrongPixels) {
  for (const ElementType type : {ElementType::fp32, ElementType::fp16, ElementType::int8}) {
    EXPECT_TRUE(passes({.type = type}, {0, type})) << name_of(type);
    EXPECT_FALSE(passes({.type = type}, {1, type}, 0.1)) << name_of(type);
  }
}

TEST(Equivalence, IntegersMustBeEqualUnlessAToleranceIsGiven) {
  // The bias is off by an eighth of the output's step, which tips one element in eight.
  const Spelling source{.type = ElementType::int8};
  const Spelling lowered{0, ElementType::int8, 0.25 + 1.0 / 512};
  EXPECT_FALSE(passes(source, lowered));
  EXPECT_TRUE(passes(source, lowered, 0.03));
}

TEST(Equivalence, AScaleMayMovePastAConv) {
  EXPECT_TRUE(passes({.bias = 0}, {.slice_start = 0, .bias = 0, .scales_first = true}));
}

}  // namespace
}  // namespace stridesim::studies
