// ONNX's own operator tests, as Debian's libonnx-testdata ships them, on the simulated hardware.

#include <fmt/core.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/error.hpp"
#include "formats/onnx/import.hpp"
#include "graph/operators/table.hpp"
#include "studies/inputs.hpp"
#include "studies/run.hpp"
#include "studies/values.hpp"
#include "tests/support/generated_docs.hpp"

namespace stridesim::studies {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSuite = "/usr/share/libonnx-testdata/data";

/// A reason for which a case may be refused, and the words that the refusal then holds.
struct Kind {
  std::string reason;
  std::vector<std::string> words;
};

const std::vector<Kind> kKinds{
    {"An element type that stridesim lacks, a sequence or an optional",
     {"its element type", "only tensors are supported"}},
    {"Arithmetic in fp64, which the default hardware lacks", {"it computes in fp64"}},
    {"Training mode", {"training mode", "training_mode"}},
    {"MaxPool's indices as an output", {"of MaxPool is not"}},
    {"A tensor of the case has another shape than its model declares", {"its shape is"}},
    {"ScatterND with a reduction", {"a reduction is not supported"}},
};

std::set<fs::path> case_folders() {
  std::set<fs::path> folders;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(kSuite)) {
    if (entry.path().filename() == "model.onnx") folders.insert(entry.path().parent_path());
  }
  return folders;
}

bool is_supported(const onnx::NodeProto& node) {
  return node.domain().empty() &&
         std::ranges::count(graph::all_operators(), node.op_type(), &graph::Operator::name) > 0;
}

std::string data_file(const fs::path& folder, std::string_view role, std::size_t position) {
  return folder / fmt::format("test_data_set_0/{}_{}.pb", role, position);
}

/// The suite keeps the bits of bf16 in files of uint16.
Tensor read_as(const onnx::ValueInfoProto& declared, const std::string& path) {
  Tensor stored = formats::read_onnx_tensor(path);
  if (declared.type().tensor_type().elem_type() != onnx::TensorProto::BFLOAT16) return stored;
  Tensor tensor(ElementType::bf16, stored.shape());
  std::copy_n(stored.data(), tensor.size_bytes(), tensor.data());
  return tensor;
}

GivenInputs inputs_of(const fs::path& folder, const onnx::GraphProto& network) {
  std::set<std::string> initializers;
  for (const onnx::TensorProto& tensor : network.initializer()) initializers.insert(tensor.name());
  GivenInputs given;
  for (const onnx::ValueInfoProto& input : network.input()) {
    if (initializers.contains(input.name())) continue;
    if (!input.type().has_tensor_type()) continue;  // The importer refuses it.
    const std::string path = data_file(folder, "input", given.size());
    given[input.name()] = {path, read_as(input, path)};
  }
  return given;
}

void expect_outputs(const fs::path& folder, const std::shared_ptr<const onnx::ModelProto>& model) {
  const GivenInputs given = inputs_of(folder, model->graph());
  const graph::Graph graph =
      formats::import_onnx({model}, folder / "model.onnx", {.inputs = given});
  const runner::Result result = run(graph, {.precision = Precision::keep},
                                    {.inputs = make_inputs(graph, given, kDefaultSeed)});
  ASSERT_EQ(std::ssize(result.outputs), model->graph().output_size());
  for (std::size_t i = 0; i < result.outputs.size(); ++i) {
    const Tensor expected =
        read_as(model->graph().output(static_cast<int>(i)), data_file(folder, "output", i));
    ASSERT_EQ(result.outputs[i].shape(), expected.shape());
    ASSERT_EQ(result.outputs[i].type(), expected.type());
    // This version of the suite truncates to bf16. Later ones round, as ONNX's text says.
    const double tolerance = expected.type() == ElementType::bf16 ? 0x1p-7 : 1e-4;
    const Difference found =
        difference(result.outputs[i], expected, is_float(expected.type()) ? tolerance : 0);
    EXPECT_FALSE(found.first_wrong.has_value()) << "output " << i << " is off by " << found.error;
  }
}

/// "Passed", or the kind of refusal.
std::string outcome_of(const fs::path& folder,
                       const std::shared_ptr<const onnx::ModelProto>& model) {
  try {
    expect_outputs(folder, model);
    return "Passed";
  } catch (const Error& error) {
    const std::string message = error.what();
    const auto is_said = [&](const std::string& words) {
      return message.find(words) != std::string::npos;
    };
    for (const Kind& kind : kKinds) {
      if (std::ranges::any_of(kind.words, is_said)) return kind.reason;
    }
    ADD_FAILURE() << message;
  } catch (const InternalFault& fault) {
    ADD_FAILURE() << fault.what();
  }
  return "Failed";
}

TEST(SlowOnnxSuite, EveryCasePassesOrIsRefusedForAListedReason) {
  if (!fs::exists(kSuite)) GTEST_SKIP() << "install libonnx-testdata";
  std::map<std::string, int64_t> counts;
  int64_t others = 0;
  for (const fs::path& folder : case_folders()) {
    SCOPED_TRACE(folder.filename().string());
    const auto model = formats::read_onnx_model(folder / "model.onnx");
    if (std::ranges::all_of(model->graph().node(), is_supported)) {
      ++counts[outcome_of(folder, model)];
    } else {
      ++others;
    }
  }
  std::string table =
      fmt::format("| Outcome | Cases |\n| --- | --- |\n| Passed | {} |\n", counts["Passed"]);
  for (const Kind& kind : kKinds) {
    EXPECT_GT(counts[kind.reason], 0) << "no case is refused for: " << kind.reason;
    table += fmt::format("| Refused. {} | {} |\n", kind.reason, counts[kind.reason]);
  }
  table += fmt::format("| Not run: an operator that is not listed above | {} |\n", others);
  test::expect_generated_section("docs/operators.md", "suite", table);
}

}  // namespace
}  // namespace stridesim::studies
