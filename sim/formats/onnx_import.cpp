#include "formats/onnx_import.hpp"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <set>

#include "base/error.hpp"
#include "formats/call_order.hpp"
#include "formats/inputs.hpp"

namespace stridesim::formats {
namespace {

using onnx::AttributeProto;

bool is_standard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

int64_t opset_of(const onnx::ModelProto& model) {
  for (const onnx::OperatorSetIdProto& opset : model.opset_import()) {
    if (is_standard(opset.domain())) return opset.version();
  }
  return 1;  // What ONNX implies for a model that names none.
}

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
  Importer(std::shared_ptr<const onnx::ModelProto> model, const std::string& path,
           graph::NetworkBuilder& builder)
      : model_(std::move(model)),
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
    for (const onnx::NodeProto& node : network.node()) calls.push_back(call_of(node));
    for (const auto& call : in_dependency_order(std::move(calls))) builder_.add_call(call);
    for (const onnx::ValueInfoProto& output : network.output()) builder_.add_output(output.name());
  }

 private:
  StoredTensor open(const onnx::TensorProto& proto) const {
    return open_tensor({model_, &proto}, folder_);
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

  graph::Attribute value_of(const AttributeProto& proto) const {
    switch (proto.type()) {
      case AttributeProto::INT: return proto.i();
      case AttributeProto::FLOAT: return double{proto.f()};
      case AttributeProto::STRING: return proto.s();
      case AttributeProto::INTS:
        return std::vector<int64_t>(proto.ints().begin(), proto.ints().end());
      case AttributeProto::FLOATS:
        return std::vector<double>(proto.floats().begin(), proto.floats().end());
      case AttributeProto::TENSOR: return open(proto.t()).elements.get();
      // No supported operator takes a subgraph or the like. With a stand-in, the builder refuses
      // this node along with all the others.
      default: return fmt::format("<{}>", AttributeProto::AttributeType_Name(proto.type()));
    }
  }

  graph::OperatorCall call_of(const onnx::NodeProto& node) const {
    graph::OperatorCall call{
        .name = node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name(),
        .op = is_standard(node.domain()) ? node.op_type() : node.domain() + "." + node.op_type(),
        .inputs = {node.input().begin(), node.input().end()},
        .outputs = {node.output().begin(), node.output().end()},
    };
    for (const AttributeProto& proto : node.attribute()) {
      within(fmt::format("node '{}' ({}): {}", call.name, call.op, proto.name()),
             [&] { call.attributes.emplace(proto.name(), value_of(proto)); });
    }
    return call;
  }

  std::shared_ptr<const onnx::ModelProto> model_;
  std::filesystem::path folder_;
  graph::NetworkBuilder& builder_;
  std::set<std::string_view> initializers_;
};

}  // namespace

graph::Graph import_onnx(const std::shared_ptr<const onnx::ModelProto>& model,
                         const std::string& path, const LoadOptions& options) {
  graph::NetworkBuilder builder(path, opset_of(*model));
  builder.record_opset();
  within(path, [&] { Importer(model, path, builder).run(options); });
  return std::move(builder).finish();
}

}  // namespace stridesim::formats
