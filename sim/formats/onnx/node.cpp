#include "formats/onnx/node.hpp"

#include <fmt/core.h>
#include <onnx/onnx_pb.h>

#include "base/error.hpp"

namespace stridesim::formats {
namespace {

using onnx::AttributeProto;

bool is_standard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

graph::Attribute value_of(const std::shared_ptr<const onnx::ModelProto>& model,
                          const AttributeProto& proto, const std::filesystem::path& folder) {
  switch (proto.type()) {
    case AttributeProto::INT: return proto.i();
    case AttributeProto::FLOAT: return double{proto.f()};
    case AttributeProto::STRING: return proto.s();
    case AttributeProto::INTS:
      return std::vector<int64_t>(proto.ints().begin(), proto.ints().end());
    case AttributeProto::FLOATS:
      return std::vector<double>(proto.floats().begin(), proto.floats().end());
    case AttributeProto::TENSOR: return open_tensor({model, &proto.t()}, folder).elements.get();
    // No supported operator takes a subgraph or the like. With a stand-in, the builder refuses
    // this node along with all the others.
    default: return fmt::format("<{}>", AttributeProto::AttributeType_Name(proto.type()));
  }
}

}  // namespace

int64_t opset_of(const onnx::ModelProto& model) {
  for (const onnx::OperatorSetIdProto& opset : model.opset_import()) {
    if (is_standard(opset.domain())) return opset.version();
  }
  return 1;  // What ONNX implies for a model that names none.
}

graph::OperatorCall bare_call_of(const onnx::NodeProto& node) {
  return {
      .name = node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name(),
      .op = is_standard(node.domain()) ? node.op_type() : node.domain() + "." + node.op_type(),
      .inputs = {node.input().begin(), node.input().end()},
      .outputs = {node.output().begin(), node.output().end()},
  };
}

graph::OperatorCall call_of(const std::shared_ptr<const onnx::ModelProto>& model,
                            const onnx::NodeProto& node, const std::filesystem::path& folder) {
  graph::OperatorCall call = bare_call_of(node);
  for (const AttributeProto& proto : node.attribute()) {
    within(fmt::format("node '{}' ({}): {}", call.name, call.op, proto.name()),
           [&] { call.attributes.emplace(proto.name(), value_of(model, proto, folder)); });
  }
  return call;
}

}  // namespace stridesim::formats
