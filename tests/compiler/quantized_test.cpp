#include <array>
#include <set>

#include "compiler/pipeline.hpp"
#include "graph/evaluator.hpp"
#include "graph/network.hpp"
#include "graph/quantization.hpp"
#include "studies/inputs.hpp"
#include "studies/run.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/networks.hpp"

namespace stridesim::compiler {
namespace {

using enum ElementType;
using graph::Graph;
using test::hardware_with;
using test::Refuses;
using testing::ElementsAre;
using Attributes = std::map<std::string, graph::Attribute>;
using List = std::vector<int64_t>;

/// Builds a network with one input, x. Each step gives the name of its result.
class Net {
 public:
  Net(const Shape& input, ElementType type) { builder_.add_input("x", input, type); }

  std::string constant(const Tensor& tensor) {
    const std::string name = fmt::format("c{}", count_++);
    builder_.add_constant(name, tensor.shape(), tensor.type(), graph::Constant(tensor));
    return name;
  }

  std::string list(ElementType type, const std::vector<double>& numbers) {
    return constant(Tensor::from_reals(type, {std::ssize(numbers)}, numbers));
  }

  std::string noise(ElementType type, const Shape& shape, double low, double high) {
    return constant(Tensor::random(type, shape, low, high, count_, "noise"));
  }

  std::string call(const std::string& op, std::vector<std::string> inputs,
                   Attributes attributes = {}) {
    const std::string name = fmt::format("{}{}", op, count_++);
    builder_.add_call({name, op, std::move(inputs), {name}, std::move(attributes)});
    return name;
  }

  /// QuantizeLinear and then DequantizeLinear.
  std::string rounded(const std::string& x, double scale, ElementType type, double zero_point) {
    const std::string s = list(fp32, {scale});
    const std::string z = list(type, {zero_point});
    return call("DequantizeLinear", {call("QuantizeLinear", {x, s, z}), s, z});
  }

  /// Four filters, with their own scales and zero points. Scales are powers of two, which makes
  /// float arithmetic on the dequantised values exact.
  std::string weights(const Shape& shape, int64_t axis = 0) {
    return call("DequantizeLinear",
                {noise(uint8, shape, 90, 170), list(fp32, {0x1p-7, 0x1p-8, 0x1p-6, 0x1p-7}),
                 list(uint8, {128, 120, 135, 131})},
                {{"axis", axis}});
  }

  Graph finish(const std::string& output) {
    builder_.add_output(output);
    return std::move(builder_).finish();
  }

 private:
  graph::NetworkBuilder builder_{"net", 21};
  int count_ = 0;
};

std::vector<double> simulated(const Graph& graph, const Tensor& x, const studies::Target& target) {
  return studies::run(graph, target, {.inputs = std::vector{x}}).outputs[0].reals();
}

/// The evaluator's values, which every lowering must give exactly, in much SRAM or little.
std::vector<double> agreed_output(const Graph& graph, const Tensor& x) {
  const std::vector<double> expected = evaluate(graph, {x})[0].reals();
  const std::array<std::pair<const char*, Lowering>, 7> variants{
      {{"conv.large_stride=dense", Lowering::none},
       {"conv.large_stride=skip", Lowering::none},
       {"conv.cols=3", Lowering::slice},
       {"conv.cols=3", Lowering::fused},
       {"conv.wait_for_input=true", Lowering::fused},
       {"conv.cols=2", Lowering::inflate},
       {"conv.types=int8", Lowering::subsample}}};
  for (const char* sram : {"sram.bytes=512", "sram.bytes=65536"}) {
    for (const auto& [setting, lowering] : variants) {
      const isa::Hardware hardware = hardware_with({"conv.rows=4", "conv.cols=4", sram, setting});
      EXPECT_EQ(simulated(graph, x, {hardware, lowering}), expected) << sram << " " << setting;
    }
  }
  return expected;
}

Tensor noise_for(const Graph& graph) { return studies::make_inputs(graph, {}, 1)[0]; }

Graph residual_network() {
  Net net({1, 5, 11, 11}, fp32);
  const std::string x = net.rounded("x", 0x1p-7, int8, -3);
  const std::string bias =
      net.call("DequantizeLinear", {net.noise(int32, {4}, -900, 900), net.list(fp32, {0x1p-13})});
  std::string y = net.call("Conv", {x, net.weights({4, 5, 2, 2}), bias},
                           {{"strides", List{3, 3}}, {"pads", List{2, 1, 1, 2}}});
  y = net.rounded(net.call("Relu", {y}), 0x1p-6, uint8, 40);
  std::string z = net.call("Conv", {y, net.weights({4, 4, 1, 1}), net.list(fp32, {1, -1, 0.5, 0})});
  z = net.call("Add", {net.rounded(z, 0x1p-6, int8, 5), y});
  z = net.rounded(net.call("Relu", {z}), 0x1p-6, int8, -128);
  z = net.call("AveragePool", {z},
               {{"kernel_shape", List{2, 2}},
                {"pads", List{1, 1, 0, 0}},
                {"count_include_pad", int64_t{1}}});
  z = net.rounded(net.call("Flatten", {z}), 0x1p-6, uint8, 7);
  return net.finish(net.rounded(net.call("Gemm", {z, net.weights({100, 4}, 1)}), 0.125, int8, 1));
}

TEST(Quantized, ConvIntegerPadsWithTheZeroPoint) {
  Net net({1, 1, 3}, uint8);
  const std::string w = net.constant(Tensor::from_reals(int8, {2, 1, 1}, {4, -2}));
  const Graph graph =
      net.finish(net.call("ConvInteger", {"x", w, net.list(uint8, {128}), net.list(int8, {1, 3})},
                          {{"strides", List{2}}, {"pads", List{1, 1}}}));
  // The windows see padding, 130 − 128 and padding. The filters are 4 − 1 and −2 − 3.
  EXPECT_THAT(agreed_output(graph, Tensor::from_reals(uint8, {1, 1, 3}, {129, 130, 131})),
              ElementsAre(0, 6, 0, 0, -10, 0));
}

TEST(Quantized, QLinearConvRoundsToEvenAndSaturates) {
  Net net({1, 1, 4}, int8);
  const std::string w = net.constant(Tensor::from_reals(int8, {2, 1, 1}, {1, 3}));
  const Graph graph = net.finish(net.call(
      "QLinearConv",
      {"x", net.list(fp32, {0.5}), net.list(int8, {-1}), w, net.list(fp32, {2, 4}),
       net.list(int8, {0}), net.list(fp32, {2}), net.list(uint8, {10}), net.list(int32, {0, 4})}));
  // Less its zero point, x is 1, 3, −40, 100. Channel 0 is x / 2 + 10; channel 1 is 3x + 4 + 10.
  EXPECT_THAT(agreed_output(graph, Tensor::from_reals(int8, {1, 1, 4}, {0, 2, -41, 99})),
              ElementsAre(10, 12, 0, 60, 17, 23, 0, 255));
}

TEST(Quantized, ABatchOfIntegerMatricesWithAZeroPointForEachColumn) {
  Net net({2, 1, 2}, uint8);
  const std::string b =
      net.constant(Tensor::from_reals(uint8, {2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8}));
  const Graph graph = net.finish(
      net.call("MatMulInteger", {"x", b, net.list(uint8, {10}), net.list(uint8, {1, 4})}));
  // [1 2] · [0 −2; 2 0] and [−1 3] · [4 2; 6 4].
  EXPECT_THAT(agreed_output(graph, Tensor::from_reals(uint8, {2, 1, 2}, {11, 12, 9, 13})),
              ElementsAre(4, -2, 14, 10));
}

TEST(Quantized, ConversionsAlongAnAxis) {
  Net net({2, 2}, fp32);
  const std::string s = net.list(fp32, {2, 0.5});
  const std::string z = net.list(int8, {1, 120});
  const Graph graph =
      net.finish(net.call("DequantizeLinear", {net.call("QuantizeLinear", {"x", s, z}), s, z}));
  // 5 / 2 and 7 / 2 round to 2 and 4. The second column saturates 7 steps above its zero point.
  EXPECT_THAT(agreed_output(graph, Tensor::from_reals(fp32, {2, 2}, {5, -1.2, 7, 50})),
              ElementsAre(4, -1, 8, 3.5));
}

TEST(Quantized, AQdqNetworkGivesTheValuesOfItsFloatOperators) {
  const Graph graph = residual_network();
  const std::vector<double> output = agreed_output(graph, noise_for(graph));
  EXPECT_EQ(std::set(output.begin(), output.end()).size(), 4U);  // Nothing saturates it all.
}

TEST(Quantized, OnlyBytesPassBetweenTheLayersOfAQdqNetwork) {
  const Graph graph = lower(residual_network(), {}, Lowering::subsample, Precision::standard);
  std::vector<std::string> layers;
  for (const graph::Node& node : graph.nodes) {
    const std::string& op = graph.sources[node.source].op;
    if (layers.empty() || layers.back() != op) layers.push_back(op);
    EXPECT_EQ(is_8_bit(graph.values[node.output].type), op != "DequantizeLinear") << op;
  }
  EXPECT_THAT(layers, ElementsAre("QuantizeLinear", "Conv", "Add", "AveragePool", "Flatten", "Gemm",
                                  "DequantizeLinear"));
}

TEST(Quantized, AFloatConvAmongQuantisedOnesStaysFloatOrIsRefused) {
  Net net({1, 1, 2}, fp32);
  const std::string w = net.constant(Tensor::from_reals(fp32, {1, 1, 1}, {0.25}));
  const Graph graph = net.finish(net.call("Conv", {net.rounded("x", 0.5, int8, 0), w}));
  EXPECT_THAT(simulated(graph, Tensor::from_reals(fp32, {1, 1, 2}, {1.1, -3}), {}),
              ElementsAre(0.25, -0.75));
  EXPECT_THAT(
      [&] { lower(graph, hardware_with({"conv.types=int8"}), Lowering::none, Precision::int8); },
      Refuses("Conv", "fp32", "conv.types"));
}

TEST(Quantized, APrecisionAppliesToTheFloatPartsAndSaysSo) {
  const Graph graph = residual_network();
  EXPECT_TRUE(has_values(graph, hardware_with({"conv.types=int8"}), Precision::int8));
  const Graph lowered = lower(graph, {}, Lowering::fused, Precision::fp16);
  EXPECT_EQ(lowered.values[lowered.outputs[0].value].type, fp16);
  EXPECT_THAT(lowered.warnings, ElementsAre(testing::HasSubstr("only to its float parts")));
}

TEST(Quantized, AFloatModelTimedAsInt8LoadsBytesAndAnInt32Bias) {
  Net net({1, 64}, fp32);
  const Graph graph = net.finish(
      net.call("Gemm", {"x", net.noise(fp32, {64, 32}, -1, 1), net.noise(fp32, {32}, -1, 1)}));
  // The input, the weights, and a bias of 32 words.
  EXPECT_EQ(studies::run(graph, {.precision = Precision::int8}, {}).total.dram_read_bytes,
            64 + 64 * 32 + 32 * 4);
}

/// x + x, clipped to [−1, 5] and stored in steps of 1/2. Between them the sum may be quantised too.
Graph clipped_sum(std::optional<double> scale_of_sum) {
  Net net({1, 5}, int8);
  const std::string x = net.call("DequantizeLinear", {"x", net.list(fp32, {0.125})});
  std::string sum = net.call("Add", {x, x});
  if (scale_of_sum) sum = net.rounded(sum, *scale_of_sum, int8, 124);
  const std::string clipped = net.call("Clip", {sum, net.list(fp32, {-1}), net.list(fp32, {5})});
  return net.finish(
      net.call("QuantizeLinear", {clipped, net.list(fp32, {0.5}), net.list(int8, {10})}));
}

TEST(Quantized, AClampFoldsIntoTheStepBeforeItAndKeepsEveryRounding) {
  // The sums are −25, −0.5, 1.5, 4 and 25.
  const Tensor x = Tensor::from_reals(int8, {1, 5}, {-100, -2, 6, 16, 100});
  EXPECT_THAT(agreed_output(clipped_sum({}), x), ElementsAre(8, 9, 13, 18, 20));
  // In whole steps they round to even, and saturate at 127 − 124.
  EXPECT_THAT(agreed_output(clipped_sum(1), x), ElementsAre(8, 10, 14, 16, 16));
  for (const Graph& graph : {clipped_sum({}), clipped_sum(1)}) {
    const Graph lowered = lower(graph, {}, Lowering::none, Precision::standard);
    EXPECT_EQ(lowered.nodes.size(), 1);
    EXPECT_EQ(evaluate(lowered, {x})[0].reals(), evaluate(graph, {x})[0].reals());
  }
}

TEST(Quantized, AClampDoesNotFoldAcrossARoundingToANarrowFloat) {
  EXPECT_EQ(lower(clipped_sum({}), {}, Lowering::none, Precision::bf16).nodes.size(), 2);
}

TEST(Quantized, BadParametersAreRefused) {
  const auto quantizing = [](const std::vector<double>& scales, ElementType type) {
    return [=] {
      Net net({1, 3}, fp32);
      net.finish(net.call("QuantizeLinear", {"x", net.list(fp32, scales), net.list(type, {0})}));
    };
  };
  EXPECT_THAT(quantizing({0}, int8), Refuses("scale", "positive"));
  EXPECT_THAT(quantizing({1, 2}, int8), Refuses("have shape 3"));
  EXPECT_THAT(quantizing({1}, int32), Refuses("4, 8 or 16 bits"));
}

TEST(Quantized, ABiasThatDoesNotFitTheSumsIsRefused) {
  Net net({1, 1}, fp32);
  const Graph graph =
      net.finish(net.call("Gemm", {net.rounded("x", 0x1p-7, int8, 0), net.weights({1, 4}, 1),
                                   net.list(fp32, {0, 1e6, 0, 0})}));
  EXPECT_THAT([&] { simulated(graph, noise_for(graph), {}); }, Refuses("channel 1", "int32"));
}

}  // namespace
}  // namespace stridesim::compiler
