#include <google/protobuf/text_format.h>
#include <onnx/onnx_pb.h>

#include <cstring>
#include <filesystem>
#include <fstream>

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

TEST_F(Onnx, ReadsPartsOfWeightsWhereverTheyAreStored) {
  scratch.write("model/w.bin", std::string_view("-\0\0\x80\x3f\0\0\0\x40", 9));
  for (const std::string& bytes : {external("w.bin"), shifted("float_data: [1, 2]"),
                                   shifted(R"(raw_data: '\0\0\x80\x3f\0\0\0\x40')")}) {
    const graph::Graph network = loading(bytes)();
    graph::ConstantReader reader(network.values[network.nodes[0].inputs[1]].constant.value());
    const auto part = [&](int64_t first, int64_t count) {
      std::vector<float> values(count);
      std::memcpy(values.data(), reader.elements(first, count), count * sizeof(float));
      return values;
    };
    EXPECT_EQ(reader.count(), 2);
    EXPECT_THAT(part(1, 1), ElementsAre(2));
    EXPECT_THAT(part(0, 2), ElementsAre(1, 2));
  }
}

TEST_F(Onnx, RefusesDataThatIsShortOrElsewhere) {
  scratch.write("outside.bin", "123456789");
  scratch.write("model/m.onnx", "");
  std::filesystem::create_symlink(scratch.path("outside.bin"), scratch.path("model/link.bin"));
  EXPECT_THAT(loading(shifted("float_data: 1")), Refuses("m.onnx", "initializer 'w'", "needs 8"));
  for (const std::string& location :
       {scratch.path("outside.bin"), {"../outside.bin"}, {"link.bin"}}) {
    EXPECT_THAT(loading(external(location)), Refuses("outside the model's folder"));
  }
}

TEST_F(Onnx, AModelWithoutItsWeightsLoadsButHasNoValues) {
  scratch.write("model/short.bin", "12345678");
  for (const auto& [bytes, reason] : {std::pair{shifted(""), "emptied"},
                                      {shifted("raw_data: ''"), "emptied"},
                                      {external("short.bin"), "needs 8"},
                                      {external("absent.bin"), "'absent.bin' is not beside"}}) {
    const graph::Graph network = loading(bytes)();
    EXPECT_EQ(network.nodes.size(), 2);
    EXPECT_THAT([&] { require_values(network); },
                Refuses("m.onnx", "'w'", reason, "--timing-only"));
  }
  EXPECT_THAT(run(shifted(""), giving("w", {2})), ElementsAre(30, 10));
  EXPECT_THAT(loading(model("node {op_type: 'Reshape' input: ['x', 's'] output: 'y'}"
                            "initializer {name: 's' data_type: 7 dims: 1}")),
              Refuses("Reshape", "'s'", "emptied"));
}

TEST_F(Onnx, ReadsAHubsFolderOfLinks) {
  scratch.write("blobs/aaa", external("w.bin"));
  scratch.write("blobs/bbb", std::string_view("-\0\0\x80\x3f\0\0\0\x40", 9));
  std::filesystem::create_directories(scratch.path("snapshots/main"));
  std::filesystem::create_symlink("../../blobs/aaa", scratch.path("snapshots/main/m.onnx"));
  std::filesystem::create_symlink("../../blobs/bbb", scratch.path("snapshots/main/w.bin"));
  const graph::Graph network = load_workload(scratch.path("snapshots/main/m.onnx"));
  EXPECT_THAT(
      evaluate(network, {Tensor::from_reals(ElementType::fp32, {1, 2}, {0, 0})})[0].floats(),
      ElementsAre(1, 2));
}

TEST_F(Onnx, WeightsAreThoseOfTheFileAsItWasLoadedOrElseRefused) {
  const std::string bytes = shifted(R"(raw_data: '\0\0\x80\x3f\0\0\0\x40')");
  const std::string other = shifted(R"(raw_data: '\0\0\0\0\0\0\0\0')");
  const Tensor x = Tensor::from_reals(ElementType::fp32, {1, 2}, {0, 0});
  const auto overwrite = [&](const std::string& name, const std::string& content) {
    const auto before = std::filesystem::last_write_time(scratch.path(name));
    std::ofstream(scratch.path(name), std::ios::binary) << content;
    // However coarse the file system's clock is.
    std::filesystem::last_write_time(scratch.path(name), before + std::chrono::seconds(1));
  };

  const graph::Graph replaced = loading(bytes)();
  std::filesystem::rename(scratch.write("model/new.onnx", other), scratch.path("model/m.onnx"));
  EXPECT_THAT(evaluate(replaced, {x})[0].floats(), ElementsAre(1, 2));

  for (const std::string& content : {other, std::string()}) {
    const graph::Graph overwritten = loading(bytes)();
    overwrite("model/m.onnx", content);
    EXPECT_THAT([&] { evaluate(overwritten, {x}); }, Refuses("m.onnx", "changed during the run"));
  }

  scratch.write("model/w.bin", "123456789");
  const graph::Graph with_external = loading(external("w.bin"))();
  overwrite("model/w.bin", "987654321");
  EXPECT_THAT([&] { evaluate(with_external, {x}); }, Refuses("w.bin", "changed during the run"));
}

TEST_F(Onnx, TheHighestStandardOpsetCounts) {
  const std::string older = serialized<onnx::ModelProto>("opset_import {version: 11}");
  const std::string bytes = shifted("float_data: [1, 2]");
  EXPECT_EQ(loading(older + bytes)().opset, 17);
  EXPECT_EQ(loading(bytes + older)().opset, 17);
}

/// leak(a) = LeakyRelu(a, slope), and twice(a) = leak(leak(a)).
std::string with_functions(const std::string& body, const std::string& second_step = "leak") {
  const std::string slope = "type: FLOAT ref_attr_name: 'slope'}}";
  return model(body) +
         serialized<onnx::ModelProto>(
             "functions {domain: 'own' name: 'leak' input: 'a' output: 'b' attribute: 'slope'"
             "  node {name: 'n' op_type: 'LeakyRelu' input: 'a' output: 'b' attribute {name: "
             "'alpha' " +
             slope +
             "}"
             "functions {domain: 'own' name: 'twice' input: 'a' output: 'b' attribute: 'slope'"
             "  node {name: 'one' domain: 'own' op_type: 'leak' input: 'a' output: 'x' attribute "
             "{name: 'slope' " +
             slope + "  node {name: 'two' domain: 'own' op_type: '" + second_step +
             "' input: 'x' output: 'b' attribute {name: 'slope' " + slope + "}");
}

TEST_F(Onnx, LocalFunctionsAreInlined) {
  const std::string call =
      "node {name: 'call' domain: 'own' op_type: 'twice' input: 'x' output: 'y' attribute {name: "
      "'slope' type: FLOAT f: 0.5}}";
  EXPECT_THAT(run(with_functions(call)), ElementsAre(10, -2.5));
  EXPECT_EQ(loading(with_functions(call))().sources.back().name, "call/two/n");
  EXPECT_THAT(loading(with_functions(call, "twice")), Refuses("m.onnx", "may call itself"));
}

TEST_F(Onnx, AnIfWhoseConditionIsKnownIsFolded) {
  // The branches read a tensor that is defined after them, and one has an unsupported operator.
  const std::string choice =
      "node {name: 'pick' op_type: 'If' input: 'c' output: 'y'"
      "  attribute {name: 'then_branch' type: GRAPH g {node {op_type: 'Neg' input: 't' output: "
      "'r'} output {name: 'r'}}}"
      "  attribute {name: 'else_branch' type: GRAPH g {node {op_type: 'Det' input: 't' output: "
      "'r'} output {name: 'r'}}}}"
      "node {op_type: 'Relu' input: 'x' output: 't'}";
  const auto stored = [&](const std::string& value) {
    return model(choice + "initializer {name: 'c' data_type: 9 int32_data: " + value + "}");
  };
  EXPECT_THAT(run(stored("1")), ElementsAre(-10, 0));
  EXPECT_THAT(loading(stored("0")), Refuses("node 'pick/r' (Det)"));
  const std::string open =
      model(choice + "input {name: 'c' type {tensor_type {elem_type: 9 shape {}}}}");
  EXPECT_THAT(loading(open), Refuses("node 'pick' (If)", "--input c=FILE"));
  const Tensor yes = Tensor::from_reals(ElementType::boolean, {}, {1});
  EXPECT_THAT(run(open, {.inputs = {{"c", {"c.npy", yes}}}}), ElementsAre(-10, 0));
}

TEST_F(Onnx, ATailCanBeCutOffWhereTheRefusalSays) {
  const std::string bytes = model(
      "input {name: 'most' type {tensor_type {elem_type: 7 shape {}}}}"
      "node {op_type: 'Relu' input: 'x' output: 'boxes'} node {op_type: 'Neg' input: 'x' output: "
      "'the scores'}"
      "node {op_type: 'NonMaxSuppression' input: ['boxes', 'the scores', 'most'] output: 'kept'}"
      "node {op_type: 'Gather' input: ['boxes', 'kept'] output: 'y'}");
  EXPECT_THAT(loading(bytes), Refuses("NonMaxSuppression", "--cut boxes --cut 'the scores'"));
  EXPECT_THAT(run(bytes, {.cut = {"the scores", "boxes"}}), ElementsAre(-10, 10));
  EXPECT_EQ(loading(bytes, {.cut = {"boxes"}})().sources.size(), 1);
  EXPECT_THAT(loading(bytes, {.cut = {"y"}}), Refuses("NonMaxSuppression"));
  EXPECT_THAT(loading(bytes, {.cut = {"boxse"}}), Refuses("no tensor 'boxse'", "'boxes'"));
}

TEST_F(Onnx, ATailMayHoldLabelsAndAPastMayBeEmpty) {
  const std::string bytes = model(
      "input {name: 'past' type {tensor_type {elem_type: 1 shape {dim {dim_value: 1} dim "
      "{dim_param: 'P'}}}}}"
      "node {op_type: 'Concat' input: ['past', 'x'] output: 'all' attribute {name: 'axis' type: "
      "INT i: 1}}"
      "initializer {name: 'labels' data_type: 8 dims: 1 string_data: 'cat'}"
      "node {op_type: 'Gather' input: ['labels', 'all'] output: 'y'}");
  EXPECT_THAT(loading(bytes, {.sizes = {{"P", 0}}}), Refuses("'labels'", "string", "--cut all"));
  EXPECT_THAT(run(bytes, {.sizes = {{"P", 0}}, .cut = {"all"}}), ElementsAre(10, -10));
}

TEST_F(Onnx, ASizeWithoutANameGoesByItsInputAndAxis) {
  const std::string bytes = model("node {op_type: 'Relu' input: 'x' output: 'y'}", "");
  EXPECT_THAT(loading(bytes), Refuses("--dim x:1=SIZE"));
  const graph::Graph sized = loading(bytes, {.sizes = {{"x:1", 3}}})();
  EXPECT_THAT(sized.values[sized.inputs[0].value].shape, ElementsAre(1, 3));
}

TEST_F(Onnx, RefusesAGivenValueThatItsInputCannotHold) {
  const std::string bytes = model(
      "node {op_type: 'Neg' input: 'n' output: 'y'} input {name: 'n' type {tensor_type {elem_type: "
      "3}}}");
  EXPECT_NO_THROW(
      loading(bytes, {.inputs = {{"n", {"n.npy", Tensor::from_integers({}, {127})}}}})());
  EXPECT_THAT(loading(bytes, {.inputs = {{"n", {"n.npy", Tensor::from_integers({}, {128})}}}}),
              Refuses("n.npy", "does not fit int8"));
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
  EXPECT_THAT(read("data_type: 16 int32_data: 0x3fc0"), ElementsAre(1.5));
  EXPECT_THAT(read("data_type: 12 uint64_data: 4294967295"), ElementsAre(4294967295));
  // Two to a byte, the first in the low bits.
  EXPECT_THAT(read("data_type: 22 dims: 3 int32_data: [0x78, 0x0f]"), ElementsAre(-8, 7, -1));
  EXPECT_THAT(read(R"(data_type: 21 dims: 3 raw_data: '\x78\x0f')"), ElementsAre(8, 7, 15));
  EXPECT_THAT([&] { read("data_type: 8"); }, Refuses("t.pb", "string"));
}

}  // namespace
}  // namespace stridesim::formats
