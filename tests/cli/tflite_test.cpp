#include <bit>
#include <filesystem>
#include <numbers>
#include <random>
#include <set>

#include "formats/tensor/file.hpp"
#include "formats/tflite/import.hpp"
#include "graph/evaluator.hpp"
#include "tests/cli/call.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/tflite_model.hpp"

namespace stridesim::cli {
namespace {

class Tflite : public testing::Test {
 protected:
  using Numbers = std::vector<double>;
  using Type = ElementType;

  enum Code : std::uint8_t {
    kAdd = 0,
    kAveragePool = 1,
    kConcatenation = 2,
    kConv = 3,
    kDepthwise = 4,
    kDequantize = 6,
    kFullyConnected = 9,
    kL2Normalization = 11,
    kMul = 18,
    kResizeBilinear = 23,
    kSoftmax = 25,
    kSvdf = 27,
    kCustom = 32,
    kMean = 40,
    kRsqrt = 76,
    kSquaredDifference = 99,
    kQuantize = 114,
  };

  std::string file() { return scratch.write("model.tflite", model.finish()); }

  /// Of the evaluator, of the simulated hardware, and of the program once it is saved and read.
  void expect_result(const Numbers& x, const Numbers& expected, const Words& options = {}) {
    const std::string path = file();
    const graph::Graph graph = formats::load_workload(path);
    const graph::Value& input = graph.values[graph.inputs[0].value];
    const Tensor given = Tensor::from_reals(input.type, input.shape, x);
    EXPECT_EQ(graph::evaluate(graph, {given})[0].reals(), expected);

    formats::save_npy(scratch.path("x.npy"), given);
    Words compile{"compile", path, "-o", scratch.path("model.asm")};
    compile.insert(compile.end(), options.begin(), options.end());
    ASSERT_EQ(call(compile).status, 0);
    result_of({"run", scratch.path("model.asm"), "--input", "x=" + scratch.path("x.npy"), "--out",
               scratch.path("out")});
    EXPECT_EQ(formats::load_tensor(scratch.path("out/outputs/0.npy")).reals(), expected);
  }

  /// `lower` writes real numbers, so this is for inputs that are far from a tie.
  void expect_of_onnx(const Tensor& x, const Numbers& expected) {
    const std::string lowered = scratch.path("lowered.onnx");
    ASSERT_EQ(call({"lower", scratch.path("model.tflite"), "-o", lowered}).status, 0);
    EXPECT_EQ(graph::evaluate(formats::load_workload(lowered), {x})[0].reals(), expected);
  }

  /// A float 3×3 Conv with SAME padding, on 8×8 pixels of 16 channels.
  std::int32_t float_conv(std::int32_t x, const std::string& name) {
    const auto weights = model.add({"", Type::fp32, {16, 3, 3, 16}, {}, 0, Numbers(2304, 0.5)});
    return model.call(kConv, {x, weights, -1}, {name, Type::fp32}, {{1, 1}, {2, 1}});
  }

  test::Scratch scratch;
  test::TfliteModel model;
};

// A scale of 1/4 is a half, rounded up, and then a shift, rounded away from zero. So 5 goes by 3
// to 2, where one rounding gives 1, and −5 goes by −2 to −1.
TEST_F(Tflite, AProductRoundsTwice) {
  const auto x = model.input({"x", Type::int8, {5, 1}, {1}, 1});
  const auto weights = model.add({"w", Type::int8, {1, 1}, {0.25}, 0, {1}});
  const auto bias = model.add({"b", Type::int32, {1}, {}, 0, {2}});
  model.call(kFullyConnected, {x, weights, bias}, {"y", Type::int8, {}, {1}, 10});
  expect_result({4, -6, 0, -7, 127}, {12, 9, 11, 8, 42});  // Sums of 5, −5, 1, −6 and 128.
}

// SAME puts the odd pixel of padding at the end. RELU6 stops at 6 / 0.5 steps above the zero point.
TEST_F(Tflite, ADepthwiseConvOfUint8HasAMultiplierAndAnActivation) {
  const auto x = model.input({"x", Type::uint8, {1, 1, 3, 1}, {1}, 100});
  const auto weights =
      model.add({"w", Type::uint8, {1, 1, 2, 2}, {0.5}, 128, {129, 127, 130, 131}});
  model.call(kDepthwise, {x, weights}, {"y", Type::uint8, {}, {0.5}, 5},
             {{1, 1}, {2, 1}, {3, 2}, {4, 3}});
  // The filters are (1, 2) and (−1, 3), on 1, 3 and 6.
  expect_result({101, 103, 106}, {5 + 7, 5 + 8, 5 + 12, 5 + 12, 5 + 6, 5});
}

TEST_F(Tflite, AnInt16ProductHasWideSumsAndRoundsOnce) {
  const auto x = model.input({"x", Type::int16, {3, 1}, {1}});
  const auto weights = model.add({"w", Type::int8, {2, 1}, {0.25, 0x1p-20}, 0, {1, -127}});
  const auto bias = model.add({"b", Type::int64, {2}, {}, 0, {0, 0x1p33}});
  model.call(kFullyConnected, {x, weights, bias}, {"y", Type::int16, {}, {1}});
  // 127 · 32768 / 2^20 is nearly 4.
  expect_result({5, -6, -32768}, {1, 8192, -1, 8192, -8192, 8196});
}

TEST_F(Tflite, AddRoundsAHalfAwayFromZero) {
  const auto x = model.input({"x", Type::int8, {4}, {1}});
  const auto halves = model.add({"c", Type::int8, {1}, {0.5}, 3, {4}});
  model.call(kAdd, {x, halves}, {"y", Type::int8, {}, {1}});
  expect_result({0, 2, -3, 127}, {1, 3, -3, 127});
}

TEST_F(Tflite, MulRoundsTwice) {
  const auto x = model.input({"x", Type::int8, {3}, {0.5}});
  model.call(kMul, {x, x}, {"y", Type::int8, {}, {1}, -100});
  expect_result({3, -5, 4}, {3 - 100, 7 - 100, 4 - 100});  // 9 goes by 5, and 25 by 13.
}

TEST_F(Tflite, QuantizeRoundsAHalfAwayFromZero) {
  model.call(kQuantize, {model.input({"x", Type::fp32, {4}})}, {"y", Type::int8, {}, {2}, 1});
  expect_result({1, 5, -1, -1000}, {2, 4, 0, -128});
}

TEST_F(Tflite, AnAverageCountsOnlyThePixelsInside) {
  const auto x = model.input({"x", Type::int8, {1, 1, 4, 1}, {1}, 7});
  model.call(kAveragePool, {x}, {"y", Type::int8, {}, {1}, 7}, {{1, 1}, {2, 1}, {3, 2}, {4, 1}});
  expect_result({2, 3, -8, 5}, {3, -3, -2, 5});
}

// The window is larger than the SRAM, so it is summed in parts.
TEST_F(Tflite, AMeanIsRescaledOnceAtTheEnd) {
  const auto x = model.input({"x", Type::int8, {1, 64, 64, 1}, {1}, -3});
  const auto axes = model.add({"axes", Type::int32, {2}, {}, 0, {1, 2}});
  model.call(kMean, {x, axes}, {"y", Type::int8, {}, {0.5}, 1});
  Numbers pixels(4096, 7);
  std::fill_n(pixels.begin(), 1024, 8);
  expect_result(pixels, {21 + 1}, {"--set", "sram.bytes=2KiB"});  // 10.25 is 20.5 steps.
}

TEST_F(Tflite, BilinearResizingRoundsAHalfAwayFromZero) {
  const auto x = model.input({"x", Type::int8, {1, 1, 3, 1}, {1}});
  const auto size = model.add({"size", Type::int32, {2}, {}, 0, {1, 5}});
  model.call(kResizeBilinear, {x, size}, {"y", Type::int8, {}, {1}}, {{2, 1}});
  expect_result({1, 4, -9}, {1, 3, 4, -3, -9});
}

// The pixels lie 171/1024 apart. The one at (1, 1) is 95.499998, which fp32 would round to a tie.
TEST_F(Tflite, BilinearResizingKeepsTwentyBinaryPlaces) {
  const auto x = model.input({"x", Type::int8, {1, 2, 2, 1}, {1}});
  const auto size = model.add({"size", Type::int32, {2}, {}, 0, {12, 12}});
  model.call(kResizeBilinear, {x, size}, {"y", Type::int8, {}, {1}});
  const auto mixed = [](int first, int second, int output) {
    return first * 1024 + (second - first) * std::min(171 * output, 1024);
  };
  Numbers pixels;
  for (int i = 0; i < 144; ++i)
    pixels.push_back((mixed(mixed(95, 123, i % 12), mixed(73, 83, i % 12), i / 12) + (1 << 19)) >>
                     20);
  ASSERT_EQ(pixels[13], 95);
  expect_result({95, 123, 73, 83}, pixels);
}

// Each step doubles the exponential. The shares are 1 : 2 : 4, then thirds, and then all to one.
TEST_F(Tflite, SoftmaxSharesOut256Steps) {
  const auto x = model.input({"x", Type::int8, {3, 3}, {2 * std::numbers::ln2_v<float>}, 9});
  model.call(kSoftmax, {x}, {"y", Type::int8, {}, {0x1p-8}, -128},
             {{0, std::bit_cast<std::int32_t>(0.5F)}});
  const Numbers logits{5, 6, 7, -3, -3, -3, -128, 127, 0};
  const Numbers shares{37 - 128, 73 - 128, 146 - 128, -43, -43, -43, -128, 127, -128};
  expect_result(logits, shares);
  expect_of_onnx(Tensor::from_reals(Type::int8, {3, 3}, logits), shares);
}

TEST_F(Tflite, TheSumOfALongSoftmaxDoesNotWrap) {
  const auto x = model.input({"x", Type::uint8, {1, 5000}, {1}});
  model.call(kSoftmax, {x}, {"y", Type::uint8, {}, {0x1p-8}},
             {{0, std::bit_cast<std::int32_t>(1.0F)}});
  expect_result(Numbers(5000, 7), Numbers(5000, 0));
}

// 128 · 3/5 is 76.8, and 128 · 4/5 is 102.4.
TEST_F(Tflite, L2NormalizationLeavesZerosAlone) {
  const auto x = model.input({"x", Type::int8, {3, 2}, {0.5}, 1});
  model.call(kL2Normalization, {x}, {"y", Type::int8, {}, {0x1p-7}});
  const Numbers rows{31, -39, 1, 1, 2, 1};
  const Numbers units{77, -102, 0, 0, 127, 0};
  expect_result(rows, units);
  expect_of_onnx(Tensor::from_reals(Type::int8, {3, 2}, rows), units);
}

// 100 / √2 is 70.7, and 0 saturates.
TEST_F(Tflite, RsqrtIsOfTheStepsAboveTheZeroPoint) {
  const auto x = model.input({"x", Type::int8, {4}, {0.25}, -128});
  model.call(kRsqrt, {x}, {"y", Type::int8, {}, {0.02}});
  expect_result({-128, -127, -126, -28}, {127, 100, 71, 10});
  expect_of_onnx(Tensor::from_reals(Type::int8, {4}, {-124, -127, -126, -28}), {50, 100, 71, 10});
}

// The common scale is 2 / 128, at which 1/200 is 0.32 steps and is lost. So 100 is squared, and
// not 99.995, which would give 9999.
TEST_F(Tflite, SquaredDifferenceRoundsItsInputsFirst) {
  const auto x = model.input({"x", Type::int8, {2}, {1}});
  const auto small = model.add({"c", Type::int8, {1}, {0.005}, 0, {1}});
  model.call(kSquaredDifference, {x, small}, {"y", Type::int8, {}, {160}});
  expect_result({100, -20}, {63, 3});  // 62.5 and 2.5
}

TEST_F(Tflite, ConcatenationRescalesItsParts) {
  const auto x = model.input({"x", Type::uint8, {3}, {0.5}, 10});
  const auto same = model.add({"c", Type::uint8, {1}, {1}, 100, {7}});
  model.call(kConcatenation, {x, same}, {"y", Type::uint8, {}, {1}, 100});
  expect_result({15, 5, 10}, {103, 97, 100, 7});
}

TEST_F(Tflite, FloatsMeetWeightsOfInt8AndFp16) {
  const auto x = model.input({"x", Type::fp32, {1, 2}});
  const auto weights = model.add({"w", Type::int8, {2, 2}, {0.5, 2}, 0, {1, 2, 3, 4}});
  const auto half = model.add({"h", Type::fp16, {2}, {}, 0, {0.25, -1}});
  const auto bias = model.call(kDequantize, {half}, {"b", Type::fp32});
  model.call(kFullyConnected, {x, weights, bias}, {"y", Type::fp32});
  expect_result({1, 10}, {10.75, 85});
}

TEST_F(Tflite, TakesTheCyclesOfTheSameNetworkInNchw) {
  const auto first = float_conv(model.input({"x", Type::fp32, {1, 8, 8, 16}}), "a");
  model.call(kAdd, {first, float_conv(first, "b")}, {"y", Type::fp32}, {{0, 1}});
  const std::string twin = scratch.write("twin.yaml", R"(
inputs: {x: [1, 16, 8, 8]}
layers:
  - {name: a, op: Conv, filters: 16, kernel: 3, pad: 1, bias: false}
  - {name: b, op: Conv, filters: 16, kernel: 3, pad: 1, bias: false}
  - {op: Add, input: [a, b], activation: relu}
)");
  EXPECT_EQ(result_of({"run", file(), "--timing-only"})["cycles"],
            result_of({"run", twin, "--timing-only"})["cycles"]);
}

TEST_F(Tflite, CutsAndDumpsKeepNamesAndShapes) {
  float_conv(
      float_conv(model.input({"x", Type::fp32, {1, 8, 8, 16}, {}, 0, {}, {-1, 8, 8, 16}}), "a"),
      "b");
  const std::string path = file();
  result_of({"run", path, "--dim", "x:0=2", "--cut", "a", "--out", scratch.path("out")});
  result_of({"run", path, "--dim", "x:0=2", "--dump", scratch.path("dump")});
  const Tensor cut = formats::load_tensor(scratch.path("out/outputs/0.npy"));
  EXPECT_EQ(cut.shape(), (Shape{2, 8, 8, 16}));
  EXPECT_EQ(formats::load_tensor(scratch.path("dump/00001-a.npy")).reals(), cut.reals());
}

TEST_F(Tflite, LowerWritesOnnx) {
  const auto x = model.input({"x", Type::int8, {1, 1, 5, 1}, {1}, 1});
  const auto weights = model.add({"w", Type::int8, {1, 1, 1, 1}, {0.5}, 0, {4}});
  model.call(kConv, {x, weights, -1}, {"y", Type::int8, {}, {1}, 3}, {{1, 2}, {2, 1}, {3, 1}});
  const std::string lowered = scratch.path("lowered.onnx");
  EXPECT_THAT(call({"lower", file(), "-o", lowered}).err, HasSubstr("can be a step"));
  EXPECT_EQ(call({"check", lowered, "--lowering", "none"}).status, 0);
  const Tensor given = Tensor::from_reals(Type::int8, {1, 1, 5, 1}, {2, 9, -4, 9, 11});
  EXPECT_EQ(graph::evaluate(formats::load_workload(lowered), {given})[0].reals(),
            (Numbers{5, 3, 23}));
}

TEST_F(Tflite, RefusesOtherOperatorsByName) {
  const auto a = float_conv(model.input({"x", Type::fp32, {1, 8, 8, 16}}), "a");
  model.call(kCustom, {model.call(kSvdf, {a}, {"b", Type::fp32})}, {"y", Type::fp32}, {}, "Mine");
  const std::string path = file();
  for (const char* cause : {"node 'b' (SVDF)", "(Mine): custom operators", "--cut a"})
    expect_refusal({"run", path}, cause);
}

TEST_F(Tflite, RefusesAConstantOfTheWrongSize) {
  const auto x = model.input({"x", Type::fp32, {3}});
  model.call(kAdd, {x, model.add({"c", Type::fp32, {3}, {}, 0, {1, 2}})}, {"y", Type::fp32});
  expect_refusal({"run", file()}, "tensor 'c': it has 8 bytes, but 3 of fp32 takes 12");
}

TEST_F(Tflite, RefusesAnIndexPastTheTensors) {
  model.call(kAdd, {model.input({"x", Type::fp32, {3}}), 7}, {"y", Type::fp32});
  expect_refusal({"run", file()}, "it names tensor 7, but has 2");
}

TEST_F(Tflite, ACorruptFileIsReadOrRefused) {
  std::mt19937 dice(1);
  int64_t refusals = 0;
  const std::filesystem::directory_iterator folder("tests/fuzz/tflite_seeds");
  for (const std::filesystem::path& seed :
       std::set<std::filesystem::path>(begin(folder), end(folder))) {
    const std::string whole = read_file(seed, kLargest);
    formats::import_tflite(whole, seed);
    for (int turn = 0; turn < 300; ++turn) {
      std::string bytes = whole;
      bytes[dice() % bytes.size()] = static_cast<char>(dice() >> dice() % 32);
      if (turn % 10 == 0) bytes.resize(dice() % bytes.size());
      try {
        formats::import_tflite(bytes, seed);
      } catch (const Error&) {
        ++refusals;
      }
    }
  }
  EXPECT_GT(refusals, 500);
}

}  // namespace
}  // namespace stridesim::cli
