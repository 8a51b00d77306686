// Settings at the edge of an operator's definition, with values worked out by hand.

#include <cmath>

#include "tests/support/calls.hpp"
#include "tests/support/expect.hpp"

namespace stridesim::studies::corners {
namespace {

using enum ElementType;
using test::are_near;
using test::Calls;
using test::floats;
using testing::ElementsAre;
using testing::HasSubstr;

Tensor typed(ElementType type, const Shape& shape, const std::vector<double>& elements) {
  return Tensor::from_reals(type, shape, elements);
}

Tensor scalar(double value, ElementType type = fp32) { return typed(type, {}, {value}); }

bool warns_of_onnxruntime(const Calls& net, const std::string& output) {
  return testing::Value(net.graph({output}).warnings, testing::Contains(HasSubstr("onnxruntime")));
}

constexpr double kMostInt32 = 0x1p31 - 1;

// The sums are 0 and ±20,000, so each total is ±2^31 to a part in 10^5, and ±64 after scaling.
TEST(IntegerBias, IsAddedWithoutWrappingInQLinearConv) {
  for (const bool is_scale_data : {false, true}) {
    Calls net;
    const Calls::Operand scale = is_scale_data ? Calls::Operand(net.input(scalar(1))) : scalar(1);
    const std::string y =
        net.call("QLinearConv",
                 {net.input(typed(uint8, {1, 1, 2}, {0, 200})), scale, scalar(0, uint8),
                  typed(int8, {2, 1, 1}, {100, -100}), scalar(1), scalar(0, int8), scalar(0x1p25),
                  scalar(128, uint8), typed(int32, {2}, {kMostInt32, -kMostInt32})});
    EXPECT_THAT(net.values(y), ElementsAre(192, 192, 64, 64));
    EXPECT_TRUE(warns_of_onnxruntime(net, y));
  }
}

TEST(IntegerBias, IsAddedWithoutWrappingInQGemm) {
  Calls net;
  const std::string y = net.call("com.microsoft.QGemm",
                                 {net.input(typed(uint8, {1, 1}, {0})), scalar(0x1p-30),
                                  scalar(128, uint8), typed(int8, {1, 2}, {-128, 127}), scalar(1),
                                  scalar(0, int8), typed(int32, {2}, {kMostInt32, -kMostInt32})});
  EXPECT_THAT(net.values(y), are_near({2 + 128 * 128 * 0x1p-30, -2 - 128 * 127 * 0x1p-30}, 1e-6));
  EXPECT_TRUE(warns_of_onnxruntime(net, y));
}

TEST(IntegerSums, ThatCanWrapAreRefused) {
  const auto total = [](double weight) {
    constexpr int64_t kDepth = 70'000;
    Calls net;
    const std::string x =
        net.call("DequantizeLinear",
                 {net.input(typed(uint8, {1, kDepth}, std::vector(kDepth, 255.0))), scalar(1)});
    const std::string weights = net.call(
        "DequantizeLinear", {typed(int8, {kDepth, 1}, std::vector(kDepth, weight)), scalar(1)});
    return net.run({net.call("MatMul", {x, weights})}).outputs[0].reals();
  };
  EXPECT_THAT([&] { total(127); }, test::Refuses("MatMul", "can pass int32"));
  EXPECT_THAT(total(120), are_near({70'000.0 * 255 * 120}, 128));
}

TEST(DeadChannels, KeepTheirBiasAndStayOnIntegers) {
  Calls net;
  const std::string x =
      net.call("DequantizeLinear", {net.input(typed(int8, {1, 1, 2}, {2, -4})), scalar(0.5)});
  const std::string weights =
      net.call("DequantizeLinear",
               {typed(int8, {4, 1, 1}, {5, 5, 5, 5}), floats({4}, {0.25, 0, -0.25, 0}),
                typed(int8, {4}, {1, 2, 1, 0})},
               {{"axis", int64_t{0}}});
  const std::string y = net.call("Conv", {x, weights, floats({4}, {1, -0.3, 1, 0})});
  // x is 1 and −2, and the weights are 1, 0, −1 and 0.
  EXPECT_THAT(net.values(y), are_near({2, -1, -0.3, -0.3, 0, 3, 0, 0}));
  EXPECT_EQ(net.run({y}).total.int8_macs, 8);
  const std::string stored =
      net.call("QuantizeLinear", {net.call("Relu", {y}), scalar(0.5), scalar(3, int8)});
  EXPECT_THAT(net.values(stored), ElementsAre(7, 3, 3, 3, 3, 9, 3, 3));
}

TEST(DeadChannels, RunInQLinearConv) {
  Calls net;
  const std::string y = net.call(
      "QLinearConv", {net.input(typed(uint8, {1, 1, 1}, {3})), scalar(1), scalar(0, uint8),
                      typed(int8, {2, 1, 1}, {2, 2}), floats({2}, {0, -2}), scalar(0, int8),
                      scalar(1), scalar(100, uint8), typed(int32, {2}, {1, 1})});
  EXPECT_THAT(net.values(y), ElementsAre(100, 100 - 2 * 7));
}

// 100.52 is 100.5 in fp16, whose steps are 1/16 there, and that tie goes to the even number.
TEST(QuantizeLinear, DividesInTheTypeOfItsScale) {
  const Tensor x = typed(fp16, {1, 2}, {105.625, 106});
  for (const Shape& shape : {Shape{}, Shape{2}}) {
    Calls net;
    const Tensor scale = typed(fp16, shape, std::vector(element_count(shape), 1.05078125));
    const std::string y = net.call("QuantizeLinear", {net.input(x), scale});
    EXPECT_THAT(net.values(y), ElementsAre(100, 101));
    EXPECT_THAT(net.run({y}, Precision::standard).outputs[0].reals(), ElementsAre(100, 101));
    EXPECT_TRUE(warns_of_onnxruntime(net, y));
    EXPECT_THAT(
        net.values(net.call("QuantizeLinear", {net.input(x), scale}, {{"precision", int64_t{1}}})),
        ElementsAre(101, 101));
  }
}

TEST(ConvTranspose, SameSharesNegativePaddingBetweenTheEnds) {
  const auto expect = [](const std::string& mode, int64_t stride,
                         const std::vector<double>& wanted) {
    Calls net;
    const std::string y = net.call(
        "ConvTranspose", {net.input(floats({1, 1, 2}, {1, 2})), floats({1, 1, 2}, {1, 10})},
        {{"auto_pad", mode}, {"strides", Shape{stride}}});
    EXPECT_EQ(net.values(y), wanted);
    EXPECT_EQ(warns_of_onnxruntime(net, y), stride > 2);
  };
  expect("SAME_UPPER", 2, {1, 10, 2, 20});
  expect("SAME_UPPER", 3, {0, 1, 10, 0, 2, 20});
  expect("SAME_LOWER", 3, {1, 10, 0, 2, 20, 0});
  expect("SAME_LOWER", 4, {0, 1, 10, 0, 0, 2, 20, 0});
}

// Both scores are 1, and the result is the weight of the second.
TEST(Attention, CapsTheScoresAfterItMasksThem) {
  const auto expect = [](const Tensor& mask, double masked_score) {
    Calls net;
    const std::string y =
        net.call("Attention",
                 {net.input(floats({1, 1, 1, 1}, {1})), floats({1, 1, 2, 1}, {1, 1}),
                  floats({1, 1, 2, 1}, {0, 1}), mask},
                 {{"softcap", 2.0}});
    EXPECT_THAT(net.values(y), are_near({1 / (1 + std::exp(2 * std::tanh(0.5) - masked_score))}));
  };
  expect(floats({1, 2}, {0, 3}), 2 * std::tanh(2));
  expect(typed(boolean, {1, 2}, {1, 0}), -2);
}

TEST(Attention, IsCausalForASingleQueryToo) {
  Calls net;
  const std::string y = net.call("Attention",
                                 {net.input(floats({1, 1, 1, 1}, {1})),
                                  floats({1, 1, 2, 1}, {1, 1}), floats({1, 1, 2, 1}, {5, 9})},
                                 {{"is_causal", int64_t{1}}});
  EXPECT_THAT(net.values(y), are_near({5}));
  EXPECT_TRUE(warns_of_onnxruntime(net, y));
}

TEST(OperatorForm, SoftmaxTakesTheLastAxisInEveryOpset) {
  Calls net;
  const std::string y = net.call("com.microsoft.QLinearSoftmax",
                                 {net.input(typed(uint8, {1, 2, 2}, {9, 9, 9, 9})), scalar(1),
                                  scalar(0, uint8), scalar(0x1p-8), scalar(0, uint8)},
                                 {{"opset", int64_t{11}}});
  EXPECT_THAT(net.values(y), testing::Each(128));
}

TEST(OperatorForm, AveragePoolCountsNoTapPastThePadding) {
  for (const int64_t length : {3, 4}) {
    Calls net;
    const std::string y =
        net.call("com.microsoft.QLinearAveragePool",
                 {net.input(typed(uint8, {1, 1, length}, std::vector(length, 90.0))), scalar(1),
                  scalar(0, uint8), scalar(1), scalar(0, uint8)},
                 {{"kernel_shape", Shape{2}},
                  {"strides", Shape{2}},
                  {"ceil_mode", int64_t{1}},
                  {"count_include_pad", int64_t{1}}});
    EXPECT_THAT(net.values(y), ElementsAre(90, 90));
    EXPECT_EQ(warns_of_onnxruntime(net, y), length == 3);
  }
}

TEST(ResizedBytes, AreRoundedOnceAndSaturate) {
  Calls net;
  const auto doubled = [&](const std::string& x, const std::string& mode) {
    return net.call("Resize", {x, std::string(), floats({1}, {2})}, {{"mode", mode}});
  };
  // 0.75 and 2.25 lie between. The cubic overshoots by 27/256 of the step, and is 58/256 in
  // between.
  const std::string ramp = doubled(net.input(typed(int8, {2}, {0, 3})), "linear");
  EXPECT_THAT(net.values(ramp), ElementsAre(0, 1, 2, 3));
  EXPECT_TRUE(warns_of_onnxruntime(net, ramp));
  const std::string step = doubled(net.input(typed(uint8, {2}, {0, 255})), "cubic");
  EXPECT_THAT(net.values(step), ElementsAre(0, 58, 197, 255));
  EXPECT_THAT(net.values(net.call("DequantizeLinear", {step, scalar(1)})),
              ElementsAre(0, 58, 197, 255));
}

TEST(GateActivations, AreThoseOfTheirDefinitions) {
  const auto expect = [](const std::string& name, const std::vector<double>& wanted) {
    Calls net;
    const std::string y = net.call("RNN",
                                   {net.input(floats({1, 3, 1}, {-1, 0.5, 9})),
                                    floats({1, 1, 1}, {1}), floats({1, 1, 1}, {0})},
                                   {{"activations", name},
                                    {"clip", 3.0},
                                    {"activation_alpha", std::vector{0.5}},
                                    {"activation_beta", std::vector{2.0}}});
    EXPECT_THAT(net.values(y), are_near(wanted)) << name;
    EXPECT_FALSE(warns_of_onnxruntime(net, y));
  };
  expect("Softsign", {-0.5, 1.0 / 3, 0.75});
  expect("Affine", {1.5, 2.25, 3.5});
  expect("ThresholdedRelu", {0, 0.5, 3});
  expect("ScaledTanh", {std::tanh(-2) / 2, std::tanh(1) / 2, std::tanh(6) / 2});
}

// Every gate's sum is 1. The gates are 2 · 1 + 1, the candidate is 1/2, and the cell 3/2.
TEST(GateActivations, TakeTheirParametersInTurn) {
  Calls net;
  const std::string y = net.call("LSTM",
                                 {net.input(floats({1, 1, 1}, {1})),
                                  floats({1, 4, 1}, {1, 1, 1, 1}), floats({1, 4, 1}, {0, 0, 0, 0})},
                                 {{"activations", "Affine,Softsign,Affine"},
                                  {"activation_alpha", std::vector{2.0}},
                                  {"activation_beta", std::vector{1.0, 10.0}}});
  EXPECT_THAT(net.values(y), are_near({3 * (1.5 + 10)}));
  EXPECT_TRUE(warns_of_onnxruntime(net, y));  // The last alpha is Affine's default.
}

TEST(EmptyTensors, GiveProductsOfZero) {
  Calls net;
  const std::string a = net.input(Tensor(fp32, {2, 0}));
  const Tensor b(fp32, {0, 2});
  EXPECT_THAT(net.values(net.call("MatMul", {a, b})), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(net.values(net.call("Einsum", {a, b}, {{"equation", "ij,kl->il"}})),
              ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(net.values(net.call("Gemm", {a, b, net.input(floats({2}, {1, 2}))}, {{"beta", 3.0}})),
              ElementsAre(3, 6, 3, 6));
  EXPECT_THAT(
      net.values(net.call("QLinearMatMul", {Tensor(uint8, {1, 0}), scalar(1), scalar(1, uint8),
                                            Tensor(uint8, {0, 1}), scalar(1), scalar(2, uint8),
                                            scalar(1), scalar(7, uint8)})),
      ElementsAre(7));
}

TEST(EmptyTensors, PassThroughPoolsAndNormalisations) {
  for (const Shape& shape : {Shape{0, 2, 3}, Shape{3, 2, 0}}) {
    for (const std::string op : {"Softmax", "Hardmax", "LpNormalization"}) {
      Calls net;
      const std::string y = net.call(op, {net.input(Tensor(fp32, shape))});
      EXPECT_EQ(net.run({y}).outputs[0].shape(), shape) << op;
    }
  }
}

TEST(EmptyTensors, CanBeOutputs) {
  Calls net;
  const std::string x = net.call("Relu", {net.input(floats({1, 2}, {-1, 2}))});
  const std::string none =
      net.call("Slice", {x, test::integers({1}), test::integers({1}), test::integers({1})});
  const std::vector<Tensor> outputs = net.run({none, x}).outputs;
  EXPECT_THAT(outputs[0].shape(), ElementsAre(1, 0));
  EXPECT_THAT(outputs[1].reals(), ElementsAre(0, 2));
}

}  // namespace
}  // namespace stridesim::studies::corners
