#include "studies/lower.hpp"

#include <fmt/core.h>
#include <google/protobuf/text_format.h>
#include <onnx/onnx_pb.h>

#include "base/text.hpp"
#include "compiler/pipeline.hpp"
#include "formats/onnx/file.hpp"
#include "formats/workload.hpp"
#include "graph/evaluator.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/scratch.hpp"

namespace stridesim::studies {
namespace {

using test::Refuses;
using testing::ElementsAre;

std::string integers(const std::string& name, const Shape& values) {
  return fmt::format("attribute {{name: '{}' type: INTS ints: [{}]}}", name, joined(values, ","));
}

/// A 1-D Conv whose name is that of its output.
std::string conv(const std::string& input, const std::string& output, int64_t kernel,
                 int64_t stride, const std::string& more = "", const std::string& op = "Conv") {
  return fmt::format("node {{op_type: '{}' input: ['{}', 'w'] output: '{}' {} {} {}}}", op, input,
                     output, integers("kernel_shape", {kernel}), integers("strides", {stride}),
                     more);
}

/// [N, 1, 8].
std::string declared(const std::string& field, const std::string& name) {
  return field + " {name: '" + name +
         "' type {tensor_type {elem_type: 1 shape {dim {dim_param: 'N'} dim {dim_value: 1}"
         "dim {dim_value: 8}}}}}";
}

const std::string kOpaque = "node {op_type: 'Opaque' domain: 'vendor' input: 'x' output: 't'}";

class LowerToOnnx : public testing::Test {
 protected:
  LoweredModel lower(const std::string& body, int opset = 17, Lowering lowering = Lowering::slice) {
    const std::string text =
        fmt::format("ir_version: {} opset_import {{version: {}}} graph {{{} {}}}",
                    opset < 9 ? 3 : 8, opset, declared("input", "x"), body);
    onnx::ModelProto source;
    ensure(google::protobuf::TextFormat::ParseFromString(text, &source), "a test's model is bad");
    LoweredModel result = lower_model(scratch.write("m.onnx", source.SerializeAsString()),
                                      scratch.path(out), lowering);
    graph = formats::read_onnx_model(result.output)->graph();
    return result;
  }

  std::vector<std::string> ops() const {
    std::vector<std::string> all;
    for (const auto& node : graph.node()) all.push_back(node.op_type());
    return all;
  }

  Shape constant(int node, int input) const {
    for (const auto& tensor : graph.initializer()) {
      if (tensor.name() != graph.node(node).input(input)) continue;
      return {tensor.int64_data().begin(), tensor.int64_data().end()};
    }
    return {};
  }

  test::Scratch scratch;
  std::string out = "out.onnx";
  onnx::GraphProto graph;
};

TEST_F(LowerToOnnx, PadsThenGathersEachWindowsTaps) {
  // Padded to 9; windows of extent 3 start at 0, 3 and 6.
  const auto result =
      lower(conv("x", "y", 2, 3, integers("pads", {1, 0}) + integers("dilations", {2})));
  ASSERT_THAT(ops(), ElementsAre("Pad", "Gather", "Conv"));
  EXPECT_THAT(constant(0, 1), ElementsAre(0, 0, 1, 0, 0, 0));
  EXPECT_THAT(constant(1, 1), ElementsAre(0, 2, 3, 5, 6, 8));
  EXPECT_THAT(result.convs.at(0).after, ElementsAre(Window{.kernel = 2, .stride = 2}));
}

TEST_F(LowerToOnnx, SharesASliceUnderAFreeName) {
  lower(conv("x", "y", 1, 2) + conv("x", "y/Slice_output", 1, 2));
  ASSERT_THAT(ops(), ElementsAre("Slice", "Conv", "Conv"));
  EXPECT_EQ(graph.node(2).input(0), "y/Slice_output_2");
}

TEST_F(LowerToOnnx, WritesTheFormsOfAnOldOpset) {
  lower(conv("x", "y", 1, 4, integers("pads", {0, 1})), 7);
  ASSERT_THAT(ops(), ElementsAre("Pad", "Gather", "Conv"));
  EXPECT_EQ(graph.node(0).attribute(0).name(), "pads");
  EXPECT_THAT(constant(1, 1), ElementsAre(0, 4, 8));
  EXPECT_EQ(graph.input(1).name(), graph.node(1).input(1));
}

TEST_F(LowerToOnnx, PadsIntegersWithTheZeroPoint) {
  const auto node = conv("x", "y", 1, 2, "input: 'zero'" + integers("pads", {1, 1}), "ConvInteger");
  lower(node);
  EXPECT_EQ(graph.node(0).input(2), "zero");
  EXPECT_THAT([&] { lower(node, 10); }, Refuses("'y'", "opset 11"));
}

TEST_F(LowerToOnnx, InflatesAndSubsamples) {
  lower(conv("x", "y", 2, 6), 17, Lowering::inflate);
  ASSERT_THAT(ops(), ElementsAre("Pad", "Concat", "Conv"));
  EXPECT_THAT(constant(0, 1), ElementsAre(0, 0, 0, 0, 0, 4));
  lower(conv("x", "y", 2, 6), 17, Lowering::subsample);
  ASSERT_THAT(ops(), ElementsAre("Conv", "Slice"));
  EXPECT_THAT(constant(1, 4), ElementsAre(3));
  EXPECT_EQ(graph.node(1).output(0), "y");
}

/// The shape of the first Conv's input and weights, and its windows.
auto conv_geometry(const graph::Graph& network) {
  const auto node = std::ranges::find_if(network.nodes, [](const graph::Node& candidate) {
    return std::holds_alternative<graph::Conv>(candidate.primitive);
  });
  return std::tuple(network.values[node->inputs[0]].shape, network.values[node->inputs[1]].shape,
                    std::get<graph::Conv>(node->primitive).windows);
}

TEST_F(LowerToOnnx, WritesTheGraphThatIsSimulated) {
  const std::string body =
      conv("x", "y", 2, 3, integers("pads", {1, 2}) + integers("dilations", {2})) +
      "initializer {name: 'w' data_type: 1 dims: [1, 1, 2] float_data: [1, 10]} output {name: 'y'}";
  const std::vector inputs{
      Tensor::from_reals(ElementType::fp32, {1, 1, 8}, {1, 2, 3, 4, 5, 6, 7, 8})};
  for (const lowering::Method& method : lowering::kMethods) {
    if (!method.rewrite) continue;
    const LoweredModel model = lower(body, 17, method.id);
    const graph::Graph written = formats::load_workload(model.output, {.sizes = {{"N", 1}}});
    const graph::Graph simulated =
        compiler::lower(formats::load_workload(model.source, {.sizes = {{"N", 1}}}), {}, method.id,
                        Precision::keep);
    EXPECT_EQ(conv_geometry(written), conv_geometry(simulated)) << method.name;
    // The windows of 0 1 2 3 4 5 6 7 8 0 0 take (0, 2), (3, 5) and (6, 8).
    EXPECT_THAT(graph::evaluate(written, inputs)[0].floats(), ElementsAre(20, 53, 86));
  }
}

TEST_F(LowerToOnnx, NeedsASizeOnlyToGather) {
  EXPECT_THAT([&] { lower(kOpaque + conv("t", "y", 2, 3)); }, Refuses("'y'", "shape_inference"));
  EXPECT_FALSE(std::filesystem::exists(scratch.path(out)));
  lower(kOpaque + conv("t", "y", 1, 3));
  EXPECT_THAT(ops(), ElementsAre("Opaque", "Slice", "Conv"));
  lower(kOpaque + declared("value_info", "t") + "node {op_type: 'Relu' input: 't' output: 'u'}" +
        conv("u", "y", 2, 3));
  EXPECT_THAT(constant(2, 1), ElementsAre(0, 1, 3, 4, 6, 7));
}

TEST_F(LowerToOnnx, RefusesALargeStrideInASubgraph) {
  const auto branch = [](int64_t stride) {
    return "node {op_type: 'If' output: 'y' attribute {name: 'then_branch' type: GRAPH g {" +
           conv("x", "inner", 2, stride) + "}}}";
  };
  EXPECT_THAT([&] { lower(branch(3)); }, Refuses("'inner'", "subgraph"));
  EXPECT_EQ(lower(branch(2)).added_nodes, 0);
}

TEST_F(LowerToOnnx, DoesNotTakeAKernelFromAnotherBranchsWeights) {
  const auto branch = [](const std::string& name, int64_t kernel) {
    return fmt::format(
        "attribute {{name: '{}' type: GRAPH g {{initializer {{name: 'w' dims: [1, 1, {}]}}"
        "node {{op_type: 'Conv' input: ['x', 'w'] output: 'inner' {}}}}}}}",
        name, kernel, integers("strides", {2}));
  };
  EXPECT_THAT(
      [&] {
        lower("node {op_type: 'If' " + branch("then_branch", 3) + branch("else_branch", 1) + "}");
      },
      Refuses("'inner'", "kernel_shape"));
}

TEST_F(LowerToOnnx, RewritesAFusedConvAndInfersShapesThroughIt) {
  const std::string fused =
      "domain: 'com.microsoft' attribute {name: 'activation' type: STRING s: 'Relu'}";
  const std::string weights =
      "initializer {name: 'w' data_type: 1 dims: [1, 1, 2] float_data: [1, 1]}";
  const auto result = lower(weights + conv("x", "t", 2, 1, fused, "FusedConv") +
                            conv("t", "y", 2, 5, fused, "FusedConv"));
  ASSERT_THAT(ops(), ElementsAre("FusedConv", "Gather", "FusedConv"));
  EXPECT_THAT(constant(1, 1), ElementsAre(0, 1, 5, 6));  // Of the 7 that the first leaves.
  EXPECT_EQ(graph.node(2).attribute(0).s(), "Relu");
  EXPECT_TRUE(result.unchecked.empty());

  const std::string with_residual = conv("x", "y", 1, 2, fused + "input: ['', 'z']", "FusedConv");
  EXPECT_EQ(lower(with_residual).convs.size(), 1);
  EXPECT_THAT([&] { lower(with_residual, 17, Lowering::subsample); },
              Refuses("'y'", "fourth input"));
}

TEST_F(LowerToOnnx, RefusesAnUnknownOperatorThatStatesALargeStride) {
  const std::string nhwc = conv("x", "y", 2, 3, "domain: 'com.microsoft'", "NhwcConv");
  for (const std::string& body :
       {nhwc, conv("x", "y", 2, 3, "", "DeformConv"), conv("x", "y", 2, 3, "domain: 'vendor'"),
        "node {op_type: 'Loop' attribute {name: 'body' type: GRAPH g {" + nhwc + "}}}",
        "node {op_type: 'Plugin' output: 'y' " + integers("stride", {2}) + "}"}) {
    EXPECT_THAT([&] { lower(body); }, Refuses("'y'", "cannot rewrite")) << body;
  }
}

TEST_F(LowerToOnnx, ListsTheNodesThatItCannotRead) {
  const auto result =
      lower(kOpaque + conv("t", "u", 3, 2, "", "DeformConv") + conv("u", "y", 1, 2, "", "LpPool"));
  ASSERT_EQ(result.unchecked.size(), 2);
  EXPECT_EQ(result.unchecked[0].op, "vendor.Opaque");
  EXPECT_EQ(result.unchecked[1].name, "u");
}

TEST_F(LowerToOnnx, CarriesExternalData) {
  scratch.write("data.onnx", "1234");
  const std::string body = conv("x", "y", 1, 2) +
                           "initializer {name: 'w' data_type: 1 dims: [1, 1, 1] data_location: "
                           "EXTERNAL external_data {key: 'location' value: 'data.onnx'}}";
  EXPECT_TRUE(lower(body).data_files.empty());
  out = "other/out.onnx";
  lower(body);
  EXPECT_EQ(read_file(scratch.path("other/" + graph.initializer(0).external_data(0).value()), 4),
            "1234");
}

}  // namespace
}  // namespace stridesim::studies
