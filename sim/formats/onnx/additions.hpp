#pragma once

#include <onnx/onnx_pb.h>

#include <map>
#include <set>
#include <string>

#include "base/integers.hpp"

namespace stridesim::formats {

onnx::NodeProto make_node(const std::string& op, const std::vector<std::string>& inputs);

/// These replace an attribute of the same name.
void set_attribute(onnx::NodeProto& node, const std::string& name, int64_t value);
void set_attribute(onnx::NodeProto& node, const std::string& name, const Shape& values);
void remove_attribute(onnx::NodeProto& node, const std::string& name);

/// Appends nodes and constants to a model's main graph, under names that nothing else in it has.
class Additions {
 public:
  explicit Additions(onnx::ModelProto& model);

  /// `hint`, with a number after it if that is taken.
  std::string fresh_name(const std::string& hint);

  /// The name of an int64 initializer that holds `values`.
  std::string constant(const Shape& values, const std::string& hint);

  /// The name of the node's output. If an equal node was added, that one serves.
  std::string add(onnx::NodeProto node, const std::string& hint);

 private:
  onnx::ModelProto& model_;
  std::set<std::string> names_;
  std::map<Shape, std::string> constants_;
  std::map<std::string, std::string> outputs_;  ///< By the bytes of the unnamed node.
};

}  // namespace stridesim::formats
