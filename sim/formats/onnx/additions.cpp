#include "formats/onnx/additions.hpp"

#include <algorithm>

#include "formats/onnx/walk.hpp"

namespace stridesim::formats {
namespace {

using onnx::AttributeProto;

AttributeProto& blank_attribute(onnx::NodeProto& node, const std::string& name,
                                AttributeProto::AttributeType type) {
  remove_attribute(node, name);
  AttributeProto& attribute = *node.add_attribute();
  attribute.set_name(name);
  attribute.set_type(type);
  return attribute;
}

}  // namespace

onnx::NodeProto make_node(const std::string& op, const std::vector<std::string>& inputs) {
  onnx::NodeProto node;
  node.set_op_type(op);
  for (const std::string& input : inputs) node.add_input(input);
  return node;
}

void set_attribute(onnx::NodeProto& node, const std::string& name, int64_t value) {
  blank_attribute(node, name, AttributeProto::INT).set_i(value);
}

void set_attribute(onnx::NodeProto& node, const std::string& name, const Shape& values) {
  blank_attribute(node, name, AttributeProto::INTS)
      .mutable_ints()
      ->Add(values.begin(), values.end());
}

void remove_attribute(onnx::NodeProto& node, const std::string& name) {
  auto& attributes = *node.mutable_attribute();
  const auto is_named = [&](const AttributeProto& attribute) { return attribute.name() == name; };
  attributes.erase(std::remove_if(attributes.begin(), attributes.end(), is_named),
                   attributes.end());
}

Additions::Additions(onnx::ModelProto& model) : model_(model) {
  const auto take = [&](const auto& part) { names_.insert(part.name()); };
  for_each_part<onnx::ValueInfoProto>(model, take);
  for_each_part<onnx::TensorProto>(model, take);
  for_each_part<onnx::NodeProto>(model, [&](const onnx::NodeProto& node) {
    take(node);
    names_.insert(node.output().begin(), node.output().end());
  });
}

std::string Additions::fresh_name(const std::string& hint) {
  std::string name = hint;
  for (int64_t n = 2; !names_.insert(name).second; ++n) name = hint + "_" + std::to_string(n);
  return name;
}

std::string Additions::constant(const Shape& values, const std::string& hint) {
  std::string& name = constants_[values];
  if (!name.empty()) return name;
  name = fresh_name(hint);
  onnx::TensorProto& tensor = *model_.mutable_graph()->add_initializer();
  tensor.set_name(name);
  tensor.set_data_type(onnx::TensorProto::INT64);
  tensor.add_dims(std::ssize(values));
  tensor.mutable_int64_data()->Add(values.begin(), values.end());
  if (model_.ir_version() < 4) {  // Until then, every initializer is an input too.
    onnx::ValueInfoProto& input = *model_.mutable_graph()->add_input();
    input.set_name(name);
    onnx::TypeProto::Tensor& type = *input.mutable_type()->mutable_tensor_type();
    type.set_elem_type(onnx::TensorProto::INT64);
    type.mutable_shape()->add_dim()->set_dim_value(std::ssize(values));
  }
  return name;
}

std::string Additions::add(onnx::NodeProto node, const std::string& hint) {
  std::string& output = outputs_[node.SerializeAsString()];
  if (!output.empty()) return output;
  node.set_name(fresh_name(hint + "/" + node.op_type()));
  output = fresh_name(node.name() + "_output");
  node.add_output(output);
  *model_.mutable_graph()->add_node() = std::move(node);
  return output;
}

}  // namespace stridesim::formats
