#include <algorithm>
#include <cmath>

#include "formats/workload.hpp"
#include "graph/evaluator.hpp"
#include "tests/support/expect.hpp"

namespace stridesim::formats {
namespace {

using graph::Graph;
using test::Refuses;

Graph parse(const std::string& text) { return parse_yaml_workload(text, "net.yaml"); }

/// The layer is on line 3.
Graph one_layer(const std::string& layer, const std::string& shape = "[1, 4, 10, 10]") {
  return parse("inputs: {x: " + shape + "}\nlayers:\n  - " + layer + "\n");
}

Shape output_shape(const Graph& network) { return network.values[network.outputs[0].value].shape; }

int64_t macs_of(const Graph& network) {
  int64_t macs = 0;
  for (const graph::SourceNode& source : network.sources) macs += source.macs;
  return macs;
}

std::vector<float> run(const Graph& network) {
  const Shape& shape = network.values[network.inputs[0].value].shape;
  return evaluate(network, {Tensor::random(ElementType::fp32, shape, -1, 1, 0, "x")})[0].floats();
}

TEST(YamlWorkload, ShippedResNetsHaveTorchvisionsWork) {
  EXPECT_EQ(macs_of(load_workload("resnet18")), 1'814'073'344);
  const Graph resnet50 = load_workload("resnet50");
  EXPECT_EQ(macs_of(resnet50), 4'089'184'256);
  EXPECT_EQ(std::ranges::count(resnet50.sources, "layer2.0.downsample", &graph::SourceNode::name),
            1);
  EXPECT_EQ(output_shape(load_workload("strided")), (Shape{1, 10}));
}

TEST(YamlWorkload, ADecodersStepContinuesItsPrompt) {
  const Tensor tokens = Tensor::random(ElementType::fp32, {1, 3, 256}, -1, 1, 0, "x");
  const std::vector<double> all = tokens.reals();
  const auto decode = [&](int64_t past, int64_t count, std::vector<Tensor> inputs) {
    const auto first = all.begin() + past * 256;
    inputs.insert(inputs.begin(), Tensor::from_reals(ElementType::fp32, {1, count, 256},
                                                     {first, first + count * 256}));
    return evaluate(load_workload("decoder", {.sizes = {{"tokens", count}, {"past", past}}}),
                    inputs);
  };
  const std::vector<Tensor> whole = decode(0, 3, {});
  const std::vector<Tensor> prompt = decode(0, 2, {});
  const std::vector<Tensor> step = decode(2, 1, {prompt.begin() + 1, prompt.end()});
  ASSERT_EQ(step.size(), 5);
  for (std::size_t i = 0; i < step.size(); ++i) {
    EXPECT_THAT(step[i].floats(), testing::Pointwise(testing::FloatNear(1e-4), whole[i].floats()));
  }
  EXPECT_GT(std::ranges::max(step[0].floats()), 1);
}

TEST(YamlWorkload, DimsAreDefaults) {
  const std::string text = "dims: {n: 3}\ninputs: {x: [1, n]}\nlayers: [{op: Relu}]";
  const auto shape = [&](const LoadOptions& options) {
    return output_shape(parse_yaml_workload(text, "net.yaml", options));
  };
  EXPECT_EQ(shape({}), (Shape{1, 3}));
  EXPECT_EQ(shape({.sizes = {{"n", 4}}}), (Shape{1, 4}));
  const Tensor given = Tensor::from_reals(ElementType::fp32, {1, 2}, {1, 2});
  EXPECT_EQ(shape({.inputs = {{"x", {"x.npy", given}}}}), (Shape{1, 2}));
  EXPECT_THAT([] { parse("dims: {m: 3}\ninputs: {x: [1]}\nlayers: [{op: Relu}]"); },
              Refuses("net.yaml", "no input has this size"));
}

TEST(SlowYamlWorkload, ResNet50StaysWellInsideHalfPrecision) {
  const std::vector<float> logits = run(load_workload("resnet50"));
  EXPECT_THAT(logits, testing::Each(testing::FloatNear(0, 100)));
  EXPECT_GT(std::ranges::max(logits), 0.3);  // The bias alone gives at most 0.1.
}

TEST(YamlWorkload, PadsGoToTheSidesNamed) {
  const Graph network = one_layer(
      "{op: Conv, filters: 2, kernel: [1, 2, 3], stride: 4, dilation: [1, 1, 2], groups: 2,"
      " pad: {front: 1, back: 2, top: 3, bottom: 4, left: 5}}",
      "[1, 4, 9, 9, 9]");
  const auto& conv = std::get<graph::Conv>(network.nodes.at(0).primitive);
  EXPECT_EQ(conv.windows, (std::vector<Window>{{1, 4, 1, 1, 2}, {2, 4, 1, 3, 4}, {3, 4, 2, 5, 0}}));
  EXPECT_EQ(conv.groups, 2);
}

TEST(YamlWorkload, PassesAttributesAndConstantsThrough) {
  EXPECT_EQ(
      output_shape(one_layer("{op: ReduceMean, constants: [[2]], attributes: {keepdims: 0}}")),
      (Shape{1, 4, 10}));
  // ⌈10 / 3⌉ = 4.
  EXPECT_EQ(output_shape(one_layer("{op: MaxPool, kernel: 2, stride: 3, auto_pad: same_upper}",
                                   "[1, 4, 10]")),
            (Shape{1, 4, 4}));
  EXPECT_THAT(run(one_layer("{op: Clip, constants: [2, 3]}")), testing::Each(2));
}

TEST(YamlWorkload, WeightsFollowTheSeedAndNotTheLineEnds) {
  const std::string text = "inputs: {x: [1, 8]}\nlayers:\n  - op: Gemm\n    features: 4\n";
  const std::string windows =
      "\xEF\xBB\xBFinputs: {x: [1, 8]}\r\nlayers:\r\n  - op: Gemm\r\n    features: 4\r\n";
  EXPECT_EQ(run(parse(text)), run(parse(windows)));
  EXPECT_NE(run(parse(text)), run(parse(text + "seed: 1\n")));
}

TEST(YamlWorkload, AGivenTensorFixesTheBatch) {
  const Tensor images(ElementType::fp32, {3, 8, 190, 190});
  EXPECT_EQ(output_shape(load_workload("strided", {{{"image", {"a.npy", images}}}})),
            (Shape{3, 10}));
}

TEST(YamlWorkload, RefusalsNameTheLineAndTheRemedy) {
  const auto layer = [](const std::string& text) { return [text] { one_layer(text); }; };
  EXPECT_THAT(layer("{op: Conv, filters: 2, kernel: 1, strid: 2}"),
              Refuses("net.yaml: line 3", "'stride'"));
  EXPECT_THAT(layer("{op: Conv, kernel: 1}"), Refuses("line 3", "'filters' is missing"));
  EXPECT_THAT(layer("{op: Conv, filters: 2, kernel: [1, 1, 1]}"), Refuses("2 spatial axes"));
  EXPECT_THAT(layer("{op: Conv, filters: 2, kernel: 1, pad: {front: 1}}"), Refuses("'front'"));
  EXPECT_THAT(layer("{op: Conv, filters: 3, kernel: 1, groups: 3}"), Refuses("groups"));
  EXPECT_THAT(layer("{op: Gemm, features: 2}"), Refuses("Flatten"));
  EXPECT_THAT(layer("{op: Relu, input: y}"), Refuses("line 3", "'y'"));
  EXPECT_THAT(layer("{op: Frobnicate}\n  - {op: Gemm, features: 2}"), Refuses("Frobnicate"));
  EXPECT_THAT([] { parse(""); }, Refuses("net.yaml"));
  EXPECT_THAT([] { load_workload("resnet19"); }, Refuses("resnet19", "resnet18"));
}

TEST(YamlWorkload, NamesInvisibleCausesOfBadSyntax) {
  EXPECT_THAT([] { parse("seed: 1\ninputs:\n\tx: [1]\n"); }, Refuses("tabs"));
  EXPECT_THAT([] { parse("seed:\u00a01\ninputs: {}\n"); }, Refuses("non-breaking"));
}

TEST(YamlWorkload, BlamesAMisspeltOperatorAndNotItsKeys) {
  EXPECT_THAT([] { parse("inputs: {x: [1, 1, 4]}\nlayers: [{op: CONV, filters: 1, kernel: 1}]"); },
              Refuses("line 2: op: CONV", "did you mean 'Conv'"));
}

TEST(YamlWorkload, BlocksAreCheckedAndBounded) {
  const auto use = [](const std::string& keys, const std::string& body) {
    return [=] {
      one_layer("{block: b, " + keys + "}\nblocks: {b: {parameters: {count: null}, layers: [" +
                body + "]}}");
    };
  };
  EXPECT_THAT(use("repeat: 2", ""), Refuses("'count' is missing"));
  EXPECT_THAT(use("cont: 2", ""), Refuses("did you mean 'count'"));
  EXPECT_THAT(use("count: 2", "{block: b, count: $cont}"), Refuses("no parameter 'cont'"));
  EXPECT_THAT(use("count: 2", "{block: b, count: $count}"), Refuses("contain itself"));
  EXPECT_THAT(use("count: 2, repeat: 60000", "{op: Relu, when: false}"), Refuses("100000"));
}

TEST(YamlWorkload, TakesAnExportersLongNames) {
  const auto named = [](std::size_t bytes) {
    return "{inputs: {x: [4]}, layers: [{op: Relu, name: " + std::string(bytes, 'n') + "}]}";
  };
  EXPECT_EQ(parse_yaml_workload(named(4096), "long.yaml").sources.at(0).name.size(), 4096);
  EXPECT_THROW(parse_yaml_workload(named(4097), "long.yaml"), Error);
}

TEST(YamlWorkload, AConvTransposeNeedsNoStride) {
  const graph::Graph graph = parse_yaml_workload(
      "{inputs: {x: [1, 4, 8, 8]}, layers: [{op: ConvTranspose, filters: 2, kernel: 3}]}",
      "up.yaml");
  EXPECT_EQ(graph.values[graph.outputs[0].value].shape, (Shape{1, 2, 10, 10}));
}

}  // namespace
}  // namespace stridesim::formats
