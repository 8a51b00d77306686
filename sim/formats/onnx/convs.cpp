#include "formats/onnx/convs.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "formats/onnx/call_order.hpp"
#include "formats/onnx/node.hpp"
#include "formats/onnx/walk.hpp"

namespace stridesim::formats {
namespace {

using graph::OperatorCall;
using SharedModel = std::shared_ptr<const onnx::ModelProto>;

using Declarations = std::map<std::string, PartialShape>;

std::optional<int64_t> usable(int64_t size) {
  return size > 0 && size <= graph::kElementLimit ? std::optional(size) : std::nullopt;
}

Declarations declarations_of(const onnx::GraphProto& network) {
  Declarations declared;
  for (const auto* list : {&network.value_info(), &network.output(), &network.input()}) {
    for (const onnx::ValueInfoProto& info : *list) {
      const onnx::TypeProto::Tensor& type = info.type().tensor_type();
      if (!type.has_shape()) continue;
      PartialShape shape;
      for (const auto& dimension : type.shape().dim())
        shape.push_back(usable(dimension.dim_value()));
      declared[info.name()] = shape;
    }
  }
  for (const onnx::TensorProto& tensor : network.initializer()) {
    PartialShape shape;
    for (const int64_t size : tensor.dims()) shape.push_back(usable(size));
    declared[tensor.name()] = shape;
  }
  return declared;
}

std::string input_at(const OperatorCall& call, std::optional<int> position) {
  return position && *position < std::ssize(call.inputs) ? call.inputs[*position] : "";
}

/// Neither quantisation nor a fused activation changes a shape, so the plain operator stands in.
OperatorCall unquantised(OperatorCall call) {
  if (const auto operands = conv_operands(call.op)) {
    call.inputs = {input_at(call, 0), input_at(call, operands->weights)};
    call.op = "Conv";
    call.attributes.erase("activation");
    call.attributes.erase("activation_params");
  } else if (call.op == "QuantizeLinear" || call.op == "DequantizeLinear") {
    return {call.name, "Identity", {input_at(call, 0)}, call.outputs, {}};
  }
  return call;
}

/// Shape inference at one batch size, which resumes after an unsupported node if the file declares
/// that node's outputs.
class Inference {
 public:
  Inference(const SharedModel& model, const std::string& path,
            const std::vector<OperatorCall>& calls, const Declarations& declared, int64_t batch)
      : builder_("", opset_of(*model)), declared_(declared), batch_(batch) {
    for (const onnx::TensorProto& proto : model->graph().initializer()) {
      try {
        const auto stored = open_tensor({model, &proto}, path);
        builder_.add_constant(proto.name(), stored.shape, stored.type, stored.elements);
      } catch (const Error&) {
        assume_declared(proto.name());
      }
    }
    for (const onnx::ValueInfoProto& input : model->graph().input()) assume_declared(input.name());
    for (OperatorCall call : calls) {
      for (std::string& input : call.inputs) input = builder_name(input);
      builder_.add_call(call);
      for (const std::string& output : call.outputs) assume_declared(output);
    }
  }

  const graph::Value* find(const std::string& name) const {
    return builder_.find(builder_name(name));
  }

 private:
  std::string builder_name(const std::string& name) const {
    const auto found = stand_ins_.find(name);
    return found == stand_ins_.end() ? name : found->second;
  }

  void assume_declared(const std::string& name) {
    const auto found = declared_.find(name);
    if (find(name) != nullptr || found == declared_.end()) return;
    Shape shape;
    for (const std::optional<int64_t>& size : found->second) {
      if (!size && !shape.empty()) return;
      shape.push_back(size.value_or(batch_));
    }
    // The builder takes each name once. The type matters to no shape.
    stand_ins_[name] = name + '\0';
    builder_.add_input(stand_ins_[name], shape, ElementType::fp32);
  }

  graph::NetworkBuilder builder_;
  const Declarations& declared_;
  int64_t batch_;
  std::map<std::string, std::string> stand_ins_;
};

PartialShape declared_shape(const Declarations& declared, const std::string& name) {
  const auto found = declared.find(name);
  return found == declared.end() ? PartialShape{} : found->second;
}

/// The sizes on which two batch sizes agree: a Reshape can move the batch into any axis.
PartialShape common_sizes(const graph::Value& first, const graph::Value* second) {
  PartialShape shape(first.shape.begin(), first.shape.end());
  for (std::size_t i = 0; second != nullptr && i < shape.size(); ++i) {
    if (second->shape.size() != shape.size() || second->shape[i] != shape[i]) shape[i].reset();
  }
  return shape;
}

std::vector<ConvSite> main_convs(const SharedModel& model, const std::string& path) {
  std::vector<ConvSite> sites;
  std::vector<OperatorCall> calls;
  for (const onnx::NodeProto& node : model->graph().node()) {
    OperatorCall call = bare_call_of(node);
    try {
      call = call_of(model, node, path);
    } catch (const Error&) {
      if (conv_operands(call.op)) throw;
      call.op.clear();  // Its outputs are unknown, like those of any unsupported node.
    }
    if (conv_operands(call.op)) sites.push_back({.call = call, .node = std::ssize(calls)});
    calls.push_back(unquantised(std::move(call)));
  }
  calls = in_dependency_order(std::move(calls));

  const Declarations declared = declarations_of(model->graph());
  const Inference single(model, path, calls, declared, 1);
  const Inference pair(model, path, calls, declared, 2);
  const auto shape_of = [&](const std::string& name) {
    const graph::Value* value = single.find(name);
    return value != nullptr ? common_sizes(*value, pair.find(name))
                            : declared_shape(declared, name);
  };
  for (ConvSite& site : sites) {
    const ConvOperands operands = conv_operands(site.call.op).value();
    site.input = shape_of(input_at(site.call, 0));
    site.weights = shape_of(input_at(site.call, operands.weights));
    const std::string zero_point = input_at(site.call, operands.weight_zero_point);
    const graph::Value* value = single.find(zero_point);
    site.has_channel_zero_points =
        !zero_point.empty() && (value == nullptr || element_count(value->shape) != 1);
    site.has_residual = !input_at(site.call, operands.residual).empty();
  }
  return sites;
}

void add_nested_convs(const SharedModel& model, std::vector<ConvSite>& sites) {
  Declarations declared;
  for_each_part<onnx::GraphProto>(*model, [&](const onnx::GraphProto& scope) {
    for (const auto& [name, shape] : declarations_of(scope)) {
      // Two scopes may each have a tensor of one name.
      PartialShape& known = declared.try_emplace(name, shape).first->second;
      if (known != shape) known.clear();
    }
  });
  const auto add = [&](const onnx::NodeProto& node) {
    const auto operands = conv_operands(bare_call_of(node).op);
    if (!operands) return;
    const OperatorCall call = call_of(model, node, {});
    sites.push_back(
        {.call = call, .weights = declared_shape(declared, input_at(call, operands->weights))});
  };
  for (const onnx::NodeProto& node : model->graph().node()) {
    for (const auto& attribute : node.attribute()) for_each_part<onnx::NodeProto>(attribute, add);
  }
  declared.clear();  // A function has names of its own.
  for (const auto& function : model->functions()) for_each_part<onnx::NodeProto>(function, add);
}

}  // namespace

std::optional<ConvOperands> conv_operands(std::string_view op) {
  if (op == "Conv") return ConvOperands{};
  if (op == "ConvInteger") return ConvOperands{1, 2, 3};
  if (op == "QLinearConv") return ConvOperands{3, 2, 5};
  if (op == "com.microsoft.FusedConv") return ConvOperands{.residual = 3};
  return std::nullopt;
}

std::vector<ConvSite> find_convs(const SharedModel& model, const std::string& path) {
  return within(path, [&] {
    std::vector<ConvSite> sites = main_convs(model, path);
    add_nested_convs(model, sites);
    return sites;
  });
}

}  // namespace stridesim::formats
