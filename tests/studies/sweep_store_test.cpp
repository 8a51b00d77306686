// What a sweep stores when its files change under it, or its points are refused.
#include <onnx/onnx_pb.h>

#include <filesystem>

#include "base/reads.hpp"
#include "formats/workload.hpp"
#include "studies/sweep/compute.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/scratch.hpp"

namespace stridesim::studies::sweep {
namespace {

/// x / w in int32. The four elements of w are in the model, or else in the file "data".
std::string division_by(const std::optional<std::string>& raw_data) {
  onnx::ModelProto model;
  model.set_ir_version(8);
  model.add_opset_import()->set_version(17);
  onnx::GraphProto& graph = *model.mutable_graph();
  onnx::NodeProto& divide = *graph.add_node();
  divide.set_op_type("Div");
  divide.add_input("x");
  divide.add_input("w");
  divide.add_output("y");
  graph.add_output()->set_name("y");

  onnx::ValueInfoProto& input = *graph.add_input();
  input.set_name("x");
  auto& type = *input.mutable_type()->mutable_tensor_type();
  type.set_elem_type(onnx::TensorProto::INT32);
  type.mutable_shape()->add_dim()->set_dim_value(4);

  onnx::TensorProto& weights = *graph.add_initializer();
  weights.set_name("w");
  weights.set_data_type(onnx::TensorProto::INT32);
  weights.add_dims(4);
  if (raw_data) {
    weights.set_raw_data(*raw_data);
  } else {
    weights.set_data_location(onnx::TensorProto::EXTERNAL);
    auto& entry = *weights.add_external_data();
    entry.set_key("location");
    entry.set_value("data");
  }
  return model.SerializeAsString();
}

struct SweptFiles : testing::Test {
  const std::string ones = std::string(16, '\1');
  const std::string zeros = std::string(16, '\0');
  test::Scratch scratch;
  std::string model = scratch.write("net.onnx", division_by(std::nullopt));
  std::string data = scratch.write("data", ones);
  Sweep sweep = parse_sweep("workloads: [net.onnx]\nvalues: true", scratch.path(""));

  Store store_for(const std::vector<Workload>& workloads) const {
    return {sweep, workloads, scratch.path("out")};
  }
  Record stored() const { return store_for(load_workloads(sweep)).find(sweep.point(0)); }
  Record run(const std::vector<Workload>& workloads) const {
    const Store store = store_for(workloads);
    compute(sweep, workloads, store, take_census(sweep, store));
    return store.find(sweep.point(0));
  }

  void expect_retry_after(const std::function<void()>& disturb) const {
    std::filesystem::remove_all(scratch.path("out"));
    const std::vector<Workload> loaded = load_workloads(sweep);
    disturb();
    EXPECT_EQ(run(loaded).status, Status::crashed);
    scratch.write("data", ones);
    EXPECT_EQ(stored().status, Status::crashed);  // The same bytes, so the same point.
    EXPECT_EQ(run(load_workloads(sweep)).status, Status::ok);
  }

  static void touch(const std::string& path) {
    std::filesystem::last_write_time(path, std::filesystem::file_time_type());
  }
};

TEST_F(SweptFiles, APointWhoseFileChangesOrGoesIsTriedAgain) {
  expect_retry_after([&] { touch(data); });
  expect_retry_after([&] { std::filesystem::remove(data); });
  expect_retry_after([&] { scratch.write("data", zeros); });
  scratch.write("net.onnx", division_by(ones));
  expect_retry_after([&] { touch(model); });
}

TEST_F(SweptFiles, AModelThatIsReplacedOnceReadIsStoredUnderItsOwnBytes) {
  scratch.write("net.onnx", division_by(ones));
  const std::vector<Workload> loaded = load_workloads(sweep);
  scratch.write("net.onnx", division_by(zeros));
  EXPECT_EQ(run(loaded).status, Status::ok);
  EXPECT_EQ(stored().status, Status::missing);
  scratch.write("net.onnx", division_by(ones));
  EXPECT_EQ(stored().status, Status::ok);
}

TEST_F(SweptFiles, TheBytesShownAreThoseThatTheReaderGets) {
  scratch.write("net.onnx", division_by(ones));
  std::string shown;
  const auto replace_then_look = [&](const OpenedFile& file) {
    scratch.write("net.onnx", "not a model");
    file.show([&](std::string_view part) { shown += part; });
  };
  observe_reads({.on_open = replace_then_look}, [&] { formats::load_workload(model); });
  EXPECT_EQ(shown, division_by(ones));
}

TEST_F(SweptFiles, OtherExternalDataMakesAnotherPoint) {
  EXPECT_EQ(run(load_workloads(sweep)).status, Status::ok);
  scratch.write("data", zeros);
  EXPECT_EQ(stored().status, Status::missing);
  std::filesystem::remove(data);
  EXPECT_EQ(run(load_workloads(sweep)).status, Status::infeasible);
  scratch.write("data", ones);
  EXPECT_EQ(stored().status, Status::ok);
}

TEST_F(SweptFiles, ARefusalDuringTheSimulationIsThePointsReason) {
  scratch.write("data", zeros);
  const Record record = run(load_workloads(sweep));
  EXPECT_EQ(record.status, Status::infeasible);
  EXPECT_THAT(record.reason, testing::HasSubstr("zero"));
}

}  // namespace
}  // namespace stridesim::studies::sweep
