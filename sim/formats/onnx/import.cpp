#include "formats/onnx/import.hpp"

#include <fmt/core.h>
#include <onnx/onnx_pb.h>

#include <set>

#include "base/error.hpp"
#include "formats/inputs.hpp"
#include "formats/onnx/call_order.hpp"
#include "formats/onnx/node.hpp"

namespace stridesim::formats {
namespace {

DeclaredInput declaration_of(const onnx::ValueInfoProto& info) {
  if (!info.type().has_tensor_type()) throw Error("", "only tensors are supported");
  const onnx::TypeProto::Tensor& type = info.type().tensor_type();
  DeclaredInput input{.name = info.name(), .type = from_onnx_type(type.elem_type())};
  if (!type.has_shape()) return input;
  std::vector<Dimension>& dimensions = input.dimensions.emplace();
  for (const onnx::TensorShapeProto::Dimension& dimension : type.shape().dim()) {
    // Some exporters write a dynamic size as -1.
    if (dimension.has_dim_value() && dimension.dim_value() >= 0) {
      dimensions.emplace_back(dimension.dim_value());
    } else {
      dimensions.emplace_back(dimension.dim_param());
    }
  }
  return input;
}

class Importer {
 public:
  Importer(const MappedModel& model, const std::string& path, graph::NetworkBuilder& builder)
      : model_(model.message),
        raw_data_(model.raw_data),
        folder_(std::filesystem::path(path).parent_path()),
        builder_(builder) {}

  void run(LoadOptions options) {
    const onnx::GraphProto& network = model_->graph();
    if (network.node_size() > graph::kNodeLimit) {
      throw Error("", fmt::format("it has {} nodes; the limit is {}", network.node_size(),
                                  graph::kNodeLimit));
    }
    if (network.sparse_initializer_size() > 0) {
      throw Error("", "sparse initializers are not supported; save the weights dense");
    }
    for (const onnx::TensorProto& proto : network.initializer()) add_initializer(proto, options);
    add_inputs(builder_, declared_inputs(), options);

    std::vector<graph::OperatorCall> calls;
    for (const onnx::NodeProto& node : network.node())
      calls.push_back(call_of(model_, node, folder_));
    for (const auto& call : in_dependency_order(std::move(calls))) builder_.add_call(call);
    for (const onnx::ValueInfoProto& output : network.output()) builder_.add_output(output.name());
  }

 private:
  StoredTensor open(const onnx::TensorProto& proto) const {
    const auto raw = raw_data_.find(&proto);
    return open_tensor({model_, &proto}, folder_, raw == raw_data_.end() ? RawData{} : raw->second);
  }

  /// A tensor given under the initializer's name replaces it, and is taken out of `options`.
  void add_initializer(const onnx::TensorProto& proto, LoadOptions& options) {
    const std::string& name = proto.name();
    StoredTensor stored =
        within(fmt::format("initializer '{}'", name), [&] { return open(proto); });
    if (const auto given = options.inputs.extract(name)) {
      check_fit(given.mapped(), {name, stored.type,
                                 std::vector<Dimension>(stored.shape.begin(), stored.shape.end())});
      stored.elements = graph::Constant(given.mapped().tensor.converted(stored.type));
    }
    builder_.add_constant(name, stored.shape, stored.type, stored.elements);
    initializers_.insert(name);
  }

  std::vector<DeclaredInput> declared_inputs() const {
    std::vector<DeclaredInput> inputs;
    for (const onnx::ValueInfoProto& info : model_->graph().input()) {
      if (initializers_.contains(info.name())) continue;
      inputs.push_back(
          within(fmt::format("input '{}'", info.name()), [&] { return declaration_of(info); }));
    }
    return inputs;
  }

  std::shared_ptr<const onnx::ModelProto> model_;
  const decltype(MappedModel::raw_data)& raw_data_;
  std::filesystem::path folder_;
  graph::NetworkBuilder& builder_;
  std::set<std::string_view> initializers_;
};

}  // namespace

graph::Graph import_onnx(const MappedModel& model, const std::string& path,
                         const LoadOptions& options) {
  graph::NetworkBuilder builder(path, opset_of(*model.message));
  builder.record_opset();
  within(path, [&] { Importer(model, path, builder).run(options); });
  return std::move(builder).finish();
}

}  // namespace stridesim::formats
