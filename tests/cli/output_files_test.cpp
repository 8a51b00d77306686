#include <onnx/onnx_pb.h>

#include "base/shipped.hpp"
#include "tests/cli/call.hpp"
#include "tests/support/scratch.hpp"

namespace stridesim::cli {
namespace {

namespace fs = std::filesystem;

/// x + w, where w is four floats in the file `location`.
std::string model_with_data_in(const std::string& location) {
  onnx::ModelProto model;
  model.set_ir_version(8);
  model.add_opset_import()->set_version(17);
  onnx::GraphProto& graph = *model.mutable_graph();
  onnx::NodeProto& add = *graph.add_node();
  add.set_op_type("Add");
  add.add_input("x");
  add.add_input("w");
  add.add_output("y");
  graph.add_output()->set_name("y");

  onnx::ValueInfoProto& input = *graph.add_input();
  input.set_name("x");
  auto& type = *input.mutable_type()->mutable_tensor_type();
  type.set_elem_type(onnx::TensorProto::FLOAT);
  type.mutable_shape()->add_dim()->set_dim_value(4);

  onnx::TensorProto& weights = *graph.add_initializer();
  weights.set_name("w");
  weights.set_data_type(onnx::TensorProto::FLOAT);
  weights.add_dims(4);
  weights.set_data_location(onnx::TensorProto::EXTERNAL);
  auto& entry = *weights.add_external_data();
  entry.set_key("location");
  entry.set_value(location);
  return model.SerializeAsString();
}

class OutputFiles : public testing::Test {
 protected:
  static void expect_spared(const std::string& input, const Words& words) {
    const std::string before = read_file(input, kLargest);
    expect_refusal(words, "would replace this input");
    EXPECT_EQ(read_file(input, kLargest), before) << input;
  }

  std::string link(std::string_view name, const std::string& target) const {
    const fs::path path = scratch_.path(name);
    fs::create_directories(path.parent_path());
    fs::create_symlink(target, path);
    return path;
  }

  const test::Scratch scratch_;
  const std::string network_ = scratch_.write("net.yaml", kNetwork);
  const std::string model_ = scratch_.write("model.onnx", model_with_data_in("data"));
  const std::string data_ = scratch_.write("data", std::string(16, '\0'));
  const std::string out_ = scratch_.path("out");
};

TEST_F(OutputFiles, SpareAModelAndItsData) {
  expect_spared(model_, {"run", model_, "--trace", model_});
  expect_spared(data_, {"run", model_, "--timing-only", "--vcd", data_});
  expect_spared(model_, {"regress", model_, "--junit", model_});
  expect_spared(model_, {"lower", model_, "-o", link("alias.onnx", model_)});
  expect_spared(data_, {"lower", model_, "-o", link("data.onnx", data_)});
  link("copy/m.onnx.data", data_);
  expect_spared(data_, {"lower", model_, "-o", scratch_.path("copy/m.onnx")});
  link("m.asm.weights", data_);
  expect_spared(data_, {"compile", model_, "-o", scratch_.path("m.asm")});
  link("out/layers.csv", model_);
  expect_spared(model_, {"compare", model_, "--out", out_});
}

TEST_F(OutputFiles, SpareHardwareAndWhatItNames) {
  const std::string dram =
      scratch_.write("dram.yaml", *find_shipped("configs/memory", "hbm2-2000"));
  const std::string parent = scratch_.write("parent.yaml", "memory: {device: dram.yaml}");
  const std::string child = scratch_.write("child.yaml", "extends: parent.yaml");
  for (const std::string& input : {dram, parent, child}) {
    expect_spared(input, {"schedule", network_, "--hw", child, "-o", input});
  }
  const std::string sweep =
      scratch_.write("s.yaml", "workloads: [net.yaml]\naxes: {memory.device: [dram.yaml]}");
  link("out/sweep.json", dram);
  expect_spared(dram, {"sweep", sweep, "--out", out_});
}

TEST_F(OutputFiles, SpareWhatEarlierCommandsWrote) {
  const std::string pins = scratch_.path("pins.yaml");
  result_of({"schedule", network_, "-o", pins});
  expect_spared(pins, {"schedule", network_, "--schedule", pins, "-o", pins});

  const std::string program = scratch_.path("net.asm");
  result_of({"compile", network_, "-o", program});
  for (const std::string& input : {program, program + ".weights"}) {
    expect_spared(input, {"run", program, "--memory-trace", input});
  }

  const std::string tensor = out_ + "/outputs/0.npy";
  result_of({"run", model_, "--out", out_});
  expect_spared(tensor, {"run", model_, "--input", "x=" + tensor, "--out", out_});
}

TEST_F(OutputFiles, AnInputMayLieBesideTheOutputsButNotInTheirPlace) {
  result_of({"run", model_, "--out", out_});
  const std::string golden = out_ + "/outputs/17.npy";
  fs::copy(out_ + "/outputs/0.npy", golden);
  result_of({"run", model_, "--input", "x=" + golden, "--out", out_});
  EXPECT_TRUE(fs::exists(golden));

  fs::remove(out_ + "/result.json");
  const std::string unlisted = out_ + "/outputs/0.npy";
  expect_spared(unlisted, {"run", model_, "--input", "x=" + unlisted, "--out", out_});
}

TEST_F(OutputFiles, ASweepSparesATopologyNamedLikeItsTable) {
  const std::string topology = scratch_.write("out/sweep.csv", "fc,4,4,4");
  const std::string sweep = scratch_.write("out/s.yaml", "workloads: [sweep.csv]");
  expect_spared(topology, {"sweep", sweep, "--out", out_});
  EXPECT_FALSE(fs::exists(out_ + "/points"));
}

TEST_F(OutputFiles, ATraceStaysOffTheFilesOfTheFolder) {
  for (const std::string name : {"", "/result.json", "/outputs/0.npy"}) {
    expect_refusal({"run", network_, "--out", out_, "--trace", out_ + name}, "its own file");
  }
  result_of({"run", network_, "--out", out_, "--trace", out_ + "/trace.json"});
}

TEST_F(OutputFiles, SymlinksInAFolderStay) {
  const Words links{link("out/result.json", "../kept.json"), link("out/outputs/0.npy", "../../y")};
  for (int run = 0; run < 2; ++run) {
    result_of({"run", network_, "--out", out_});
    for (const std::string& path : links) EXPECT_TRUE(fs::is_symlink(path) && fs::exists(path));
  }
  result_of({"run", network_, "--out", link("dangling", "elsewhere")});
  EXPECT_TRUE(fs::exists(scratch_.path("elsewhere/result.json")));
}

TEST_F(OutputFiles, GoToStreams) {
  result_of({"run", network_, "--trace", "/dev/null", "--vcd", "/dev/null"});
  const Call compiled = call({"compile", network_, "-o", "/dev/stdout"});
  EXPECT_THAT(compiled.out,
              testing::AllOf(HasSubstr("  load source="), HasSubstr("instructions.")));
  expect_refusal({"lower", model_, "-o", "/dev/null"}, "needs a regular file");
}

}  // namespace
}  // namespace stridesim::cli
