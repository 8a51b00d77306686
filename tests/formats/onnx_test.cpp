#include <google/protobuf/text_format.h>
#include <onnx/onnx_pb.h>

#include "formats/onnx/import.hpp"
#include "formats/tensor/file.hpp"
#include "graph/evaluator.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/scratch.hpp"

namespace stridesim::formats {
namespace {

using test::Refuses;
using testing::ElementsAre;

template <class Message>
std::string serialized(const std::string& text) {
  Message message;
  ensure(google::protobuf::TextFormat::ParseFromString(text, &message), "a test's message is bad");
  return message.SerializeAsString();
}

/// A model from x[batch, `width`] to y.
std::string model(const std::string& body, const std::string& width = "dim_value: 2") {
  return serialized<onnx::ModelProto>(
      "ir_version: 8 opset_import {version: 17} graph { output {name: 'y'}"
      "input {name: 'x' type {tensor_type {elem_type: 1 shape {dim {dim_param: 'N'} dim {" +
      width + "}}}}}" + body + "}");
}

/// y = Relu(x + w), with the nodes in the wrong order and w listed as an input too.
std::string shifted(const std::string& data) {
  return model(
      "node {op_type: 'Relu' input: 't' output: 'y'} input {name: 'w'}"
      "node {op_type: 'Add' input: ['x', 'w'] output: 't'}"
      "initializer {name: 'w' data_type: 1 dims: 2 " +
      data + "}");
}

std::string external(const std::string& location) {
  return shifted(
      "data_location: EXTERNAL external_data {key: 'offset' value: '1'}"
      "external_data {key: 'location' value: '" +
      location + "'}");
}

class Onnx : public testing::Test {
 protected:
  auto loading(const std::string& bytes, const LoadOptions& options = {}) const {
    return [=, this] { return load_workload(scratch.write("model/m.onnx", bytes), options); };
  }

  std::vector<float> run(const std::string& bytes, const LoadOptions& options = {}) const {
    const Tensor x = Tensor::from_reals(ElementType::fp32, {1, 2}, {10, -10});
    return evaluate(loading(bytes, options)(), {x})[0].floats();
  }

  static LoadOptions giving(const std::string& name, const Shape& shape) {
    return {{{name, {"given.npy", Tensor::random(ElementType::fp32, shape, 20, 20, 0, "")}}}};
  }

  test::Scratch scratch;
};

TEST_F(Onnx, ReadsWeightsWhereverTheyAreStored) {
  // 1 is 0x3f800000 and 2 is 0x40000000.
  scratch.write("model/w.bin", std::string_view("-\0\0\x80\x3f\0\0\0\x40", 9));
  EXPECT_THAT(run(external("w.bin")), ElementsAre(11, 0));
  EXPECT_THAT(run(shifted(R"(raw_data: '\0\0\x80\x3f\0\0\0\x40')")), ElementsAre(11, 0));
  EXPECT_THAT(run(shifted("float_data: [1, 2]")), ElementsAre(11, 0));
  EXPECT_THAT(run(shifted("float_data: [1, 2]"), giving("w", {2})), ElementsAre(30, 10));
}

TEST_F(Onnx, RefusesDataThatIsShortOrElsewhere) {
  scratch.write("outside.bin", "123456789");
  scratch.write("model/short.bin", "12345678");
  std::filesystem::create_symlink(scratch.path("outside.bin"), scratch.path("model/link.bin"));
  EXPECT_THAT(loading(shifted("float_data: 1")), Refuses("m.onnx", "initializer 'w'", "needs 8"));
  EXPECT_THAT(loading(external("short.bin")), Refuses("short.bin", "needs 8"));
  EXPECT_THAT(loading(external("absent.bin")), Refuses("absent.bin"));
  for (const std::string& location :
       {scratch.path("outside.bin"), {"../outside.bin"}, {"link.bin"}}) {
    EXPECT_THAT(loading(external(location)), Refuses("outside the model's folder"));
  }
}

TEST_F(Onnx, GivenTensorsFixDynamicSizes) {
  const std::string relu = "node {op_type: 'Relu' input: 'x' output: 'y'}";
  const std::string dynamic = model(relu, "dim_param: 'W'");
  const graph::Graph network = loading(dynamic, giving("x", {3, 5}))();
  EXPECT_EQ(network.values[network.outputs[0].value].shape, (Shape{3, 5}));
  EXPECT_THAT(loading(dynamic), Refuses("N×W", "--dim W=SIZE", "--input x="));
  EXPECT_THAT(loading(dynamic, {.sizes = {{"H", 3}}}), Refuses("--dim H", "N, W"));
  const graph::Graph sized = loading(dynamic, {.sizes = {{"N", 2}, {"W", 3}}})();
  EXPECT_THAT(sized.values[sized.inputs[0].value].shape, ElementsAre(2, 3));
  EXPECT_THAT(loading(model(relu), giving("x", {3, 5})), Refuses("given.npy", "3×5", "N×2"));
  EXPECT_THAT(loading(model(relu), giving("z", {1, 2})), Refuses("given.npy", "'z'"));
}

TEST_F(Onnx, NamesTheNodesThatCannotRun) {
  EXPECT_THAT(loading(model("node {name: 'a' op_type: 'Add' input: ['x', 'y'] output: 't'}"
                            "node {name: 'b' op_type: 'Relu' input: 't' output: 'y'}")),
              Refuses("cycle", "'a', 'b'"));
  EXPECT_THAT(loading(model("node {domain: 'com.acme' op_type: 'Relu' input: 'x' output: 'y'}")),
              Refuses("com.acme.Relu"));
}

TEST_F(Onnx, RefusesAFileCutAnywhere) {
  const std::string whole = shifted("float_data: [1, 2]");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT(loading(whole.substr(0, size)), Refuses("m.onnx")) << size;
  }
}

TEST_F(Onnx, TensorFilesNarrowWidenedElements) {
  const auto read = [&](const std::string& text) {
    return load_tensor(scratch.write("t.pb", serialized<onnx::TensorProto>(text))).reals();
  };
  EXPECT_THAT(read("data_type: 3 dims: 2 int32_data: [-3, 4]"), ElementsAre(-3, 4));
  EXPECT_THAT(read("data_type: 10 int32_data: 0x3e00"), ElementsAre(1.5));
  EXPECT_THAT([&] { read("data_type: 8"); }, Refuses("t.pb", "STRING"));
}

}  // namespace
}  // namespace stridesim::formats
