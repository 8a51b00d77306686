// What an fp16 run keeps in fp32, and what it refuses.

#include <cmath>

#include "tests/support/calls.hpp"
#include "tests/support/expect.hpp"

namespace stridesim::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int64_t kOnnxFloat = 1;
constexpr int64_t kOnnxInt64 = 7;

runner::Result in_fp16(const Calls& net, const std::string& output) {
  return net.run({output}, Precision::fp16);
}

/// Three rows of the scores 0, 0 and log 2, from the conv engine.
std::string scores_of(Calls& net) {
  return net.call("MatMul", {net.input(floats({3, 2}, {1, 0, 1, 0, 1, 0})),
                             floats({2, 3}, {0, 0, 0.693147, 0, 0, 0})});
}

/// The last row is masked throughout, and so swamped by its mask.
const Shape kKept{1, 1, 1, 1, 0, 1, 0, 0, 0};
const std::vector<double> kAttention{0.25,    0.25,    0.5,     1.0 / 3, 0,
                                     2.0 / 3, 1.0 / 3, 1.0 / 3, 1.0 / 3};

TEST(Narrowing, AMaskWorksHoweverItIsMade) {
  for (const double low : {-1e9, double{std::numeric_limits<float>::lowest()}}) {
    std::vector<double> additive(kKept.size());
    std::ranges::transform(kKept, additive.begin(),
                           [&](int64_t kept) { return kept == 1 ? 0 : low; });
    Calls net;
    const Tensor kept = integers(kKept).reshaped({3, 3});
    const std::string as_float = net.call("Cast", {net.input(kept)}, {{"to", kOnnxFloat}});
    const std::string computed =
        net.call("Mul", {net.call("Sub", {floats({}, {1}), as_float}), floats({}, {low})});
    const std::string scores = scores_of(net);
    std::vector<Calls> nets(4, net);
    const std::vector<std::string> masked{
        nets[0].call("Add", {scores, computed}),
        nets[1].call("Add", {scores, nets[1].input(floats({3, 3}, additive))}),
        nets[2].call("Add", {scores, floats({3, 3}, additive)}),
        nets[3].call("Where", {nets[3].input(kept.converted(ElementType::boolean)), scores,
                               floats({}, {low})})};
    for (std::size_t i = 0; i < nets.size(); ++i) {
      const std::string y = nets[i].call("Softmax", {masked[i]});
      EXPECT_THAT(in_fp16(nets[i], y).outputs[0].reals(), are_near(kAttention, 1e-3));
    }
  }
}

TEST(Narrowing, ScalarsPastEitherEndOfFp16Hold) {
  Calls net;
  const std::string x = net.input(floats({2}, {0, 3}));
  const std::string there_and_back =
      net.call("Div", {net.call("Mul", {x, floats({}, {1e9})}), floats({}, {1e9})});
  EXPECT_THAT(in_fp16(net, there_and_back).outputs[0].reals(), ElementsAre(0, 3));
  EXPECT_THAT(in_fp16(net, there_and_back).warnings, testing::IsEmpty());
  // The usual guard against dividing by zero.
  const std::string guarded = net.call("Div", {x, net.call("Add", {x, floats({}, {1e-12})})});
  EXPECT_THAT(in_fp16(net, guarded).outputs[0].reals(), ElementsAre(0, 1));
}

TEST(Narrowing, WholeNumbersPassThroughFloatsUnrounded) {
  Calls net;
  const std::string reals =
      net.call("Cast", {net.input(integers({2049, 100'001}))}, {{"to", kOnnxFloat}});
  const std::string y =
      net.call("Cast", {net.call("Add", {reals, floats({}, {2})})}, {{"to", kOnnxInt64}});
  EXPECT_THAT(in_fp16(net, y).outputs[0].integers(), ElementsAre(2051, 100'003));
}

TEST(Narrowing, ARotaryEmbeddingsAnglesKeepTheirDigits) {
  Calls net;
  const std::string positions =
      net.call("Cast", {net.input(integers({4097}).reshaped({1, 1}))}, {{"to", kOnnxFloat}});
  const std::string y =
      net.call("Sin", {net.call("MatMul", {floats({2, 1}, {1, 0.25}), positions})});
  EXPECT_THAT(in_fp16(net, y).outputs[0].reals(),
              are_near({std::sin(4097), std::sin(1024.25)}, 1e-3));
  Calls timestep;
  const std::string z = timestep.call(
      "Cos",
      {timestep.call("Mul", {timestep.input(floats({1}, {981})), floats({1}, {1.0078125})})});
  EXPECT_THAT(in_fp16(timestep, z).outputs[0].reals(), are_near({std::cos(981 * 1.0078125)}, 1e-3));
}

TEST(Narrowing, AResidualBeforeASoftmaxIsNoMask) {
  Calls net;
  const std::string x = net.input(noise({4, 8}, 1));
  const std::string y =
      net.call("Softmax", {net.call("Add", {net.call("Gemm", {x, noise({8, 8}, 2)}), x})});
  const isa::Program program = studies::build_program(net.graph({y}), {.with_trials = false});
  EXPECT_EQ(program.inputs[0].type, ElementType::fp16);
}

Tensor scalar(double number) { return floats({}, {number}); }

/// 3,000 and −4,000, from the conv engine. Their squares sum to 5,000².
std::string large_pair(Calls& net) {
  return net.call("MatMul", {net.input(floats({1, 2}, {3, -4})), floats({2, 2}, {1e3, 0, 0, 1e3})});
}

std::string squares_of(Calls& net, const std::string& x, std::string_view spelling) {
  if (spelling == "Pow") return net.call("Pow", {x, scalar(2)});
  if (spelling == "Mul") return net.call("Mul", {x, x});
  return net.call("Mul", {net.call("Neg", {x}), net.call("Neg", {x})});
}

std::string sum_of(Calls& net, const std::string& pair, std::string_view spelling) {
  if (spelling == "ReduceSum") return net.call("ReduceSum", {pair});
  if (spelling == "MatMul") return net.call("MatMul", {pair, floats({2, 1}, {1, 1})});
  return net.call("Mul", {net.call("ReduceMean", {pair}), scalar(2)});
}

TEST(Narrowing, ANormHoldsHoweverItIsSpeltOut) {
  for (const char* square : {"Pow", "Mul", "Neg"}) {
    for (const char* sum : {"ReduceSum", "MatMul", "ReduceMean"}) {
      Calls net;
      const std::string x = large_pair(net);
      const std::string energy = sum_of(net, squares_of(net, x, square), sum);
      const std::string norm = net.call("Sqrt", {net.call("Add", {energy, scalar(1e-5)})});
      for (const std::string& y :
           {net.call("Div", {x, norm}), net.call("Mul", {x, net.call("Reciprocal", {norm})})}) {
        EXPECT_THAT(in_fp16(net, y).outputs[0].reals(), are_near({0.6, -0.8}, 1e-3));
      }
    }
  }
}

TEST(Narrowing, ASpeltOutSoftmaxHolds) {
  Calls net;
  const std::string powers = net.call("Exp", {net.input(floats({1, 2}, {40, 41}))});
  const std::string shares = net.call("Div", {powers, net.call("ReduceSum", {powers})});
  const std::string y = net.call("MatMul", {shares, floats({2, 1}, {1, 0})});
  EXPECT_THAT(in_fp16(net, y).outputs[0].reals(), are_near({1 / (1 + std::exp(1))}, 1e-3));
}

TEST(Narrowing, ASoftmaxMayDivideLast) {
  for (const double offset : {-20, 40}) {
    Calls net;
    const std::string powers = net.call("Exp", {net.input(floats({1, 2}, {offset, offset + 1}))});
    const std::string y = net.call("Div", {net.call("MatMul", {powers, floats({2, 1}, {1, 0})}),
                                           net.call("ReduceSum", {powers})});
    EXPECT_THAT(in_fp16(net, y).outputs[0].reals(), are_near({1 / (1 + std::exp(1))}, 1e-3));
  }
}

TEST(Narrowing, ALogarithmSeesSmallShares) {
  Calls net;
  const std::string y = net.call("Log", {net.call("Softmax", {net.input(floats({2}, {-15, 15}))})});
  EXPECT_THAT(in_fp16(net, y).outputs[0].reals(), are_near({-30, 0}, 1e-2));
}

TEST(Narrowing, LargeBoundsAndSaturatedResultsDoNoHarm) {
  Calls net;
  const std::string x = net.input(floats({2}, {-300, 300}));
  const std::string bounded = net.call("Min", {x, floats({2}, {1e9, 1})});
  EXPECT_THAT(in_fp16(net, bounded).outputs[0].reals(), ElementsAre(-300, 1));
  const std::string gate = net.call("Sigmoid", {net.call("Mul", {x, scalar(1000)})});
  EXPECT_THAT(in_fp16(net, gate).outputs[0].reals(), ElementsAre(0, 1));
}

TEST(Narrowing, AWideTensorIsChargedForAndAGateNeedsNone) {
  const auto written_bytes = [](const std::string& factor) {
    Calls net;
    const std::string x = net.input(noise({1, 1024}, 1));
    const std::string y = net.call("Mul", {x, net.call(factor, {x})});
    return in_fp16(net, y).total.dram_write_bytes;
  };
  EXPECT_EQ(written_bytes("Abs"), 4 * 1024);
  EXPECT_EQ(written_bytes("Sigmoid"), 2 * 1024);
}

TEST(Narrowing, AProductThatFeedsTheEngineLeavesItInFp16) {
  Calls net;
  const std::string x = net.input(noise({4, 8}, 1));
  const std::string y = net.call("MatMul", {net.call("Mul", {x, x}), noise({8, 8}, 2)});
  EXPECT_EQ(in_fp16(net, y).total.fp16_macs, 4 * 8 * 8);
}

TEST(Narrowing, WhatStillBecomesInfiniteIsRefusedByName) {
  const auto running = [](const std::string& op, double input, double constant) {
    return [=] {
      Calls net;
      const std::string x = net.input(floats({1, 2}, {input, input}));
      in_fp16(net, net.call(op, {x, floats({2, 2}, {constant, 0, 0, 0})}));
    };
  };
  EXPECT_THAT(running("Mul", 1, 1e5), Refuses("(Mul): a constant is too large"));
  EXPECT_THAT(running("MatMul", 1, 1e5), Refuses("(MatMul): a constant"));
  EXPECT_THAT(running("Add", 1e5, 1), Refuses("input 't0'"));
  EXPECT_THAT(running("Mul", 300, 300), Refuses("(Mul): a result"));
  EXPECT_THAT(running("MatMul", 300, 300), Refuses("(MatMul): a result"));
  EXPECT_THAT(running("MatMul", 300, 300), Refuses("--precision fp32"));
  // These are infinite, or finite, in any precision.
  EXPECT_NO_THROW(running("Div", 1, 0)());
  EXPECT_NO_THROW(running("Add", 1, INFINITY)());
  EXPECT_NO_THROW(running("MatMul", 65504, 1)());
}

TEST(Narrowing, TheLowestFloatMayPadAMaxPool) {
  Calls net;
  const std::string padded =
      net.call("Pad", {net.input(floats({1, 1, 2}, {-3, -2})), integers({0, 0, 1, 0, 0, 0}),
                       scalar(std::numeric_limits<float>::lowest())});
  const std::string y = net.call("MaxPool", {padded}, {{"kernel_shape", Shape{2}}});
  EXPECT_THAT(in_fp16(net, y).outputs[0].reals(), ElementsAre(-3, -2));
}

TEST(Narrowing, AModelInFp16OverflowsAsItSays) {
  Calls net;
  const Tensor large = floats({1}, {6e4}).converted(ElementType::fp16);
  const runner::Result result = in_fp16(net, net.call("Add", {net.input(large), large}));
  EXPECT_THAT(result.outputs[0].reals(), ElementsAre(INFINITY));
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("(Add): a result")));
}

}  // namespace
}  // namespace stridesim::test
