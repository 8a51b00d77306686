#include "formats/onnx/inliner.hpp"

#include <fmt/core.h>
#include <onnx/onnx_pb.h>

#include <set>

#include "base/error.hpp"
#include "formats/onnx/call_order.hpp"
#include "formats/onnx/functions.hpp"

namespace stridesim::formats {
namespace {

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

constexpr int kInliningDepthLimit = 64;

/// The main graph, a branch, or one call of a function.
struct NameScope {
  const NameScope* outer = nullptr;  ///< Whose names a branch sees too.
  std::string node_prefix;
  std::map<std::string, std::string> names;  ///< The builder's, by those in the file.
  Attributes attributes;                     ///< Of the function's call.
  std::optional<int64_t> opset;
  int depth = 0;

  std::string name_for(const std::string& name) const {
    if (name.empty()) return name;
    if (const auto found = names.find(name); found != names.end()) return found->second;
    return outer != nullptr ? outer->name_for(name) : node_prefix + name;
  }
};

/// The names that a node's subgraphs take from outside themselves.
std::set<std::string> captured_names(const onnx::NodeProto& node) {
  std::set<std::string> captured;
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    if (!attribute.has_g()) continue;
    const onnx::GraphProto& body = attribute.g();
    std::set<std::string> read;
    for (const auto& output : body.output()) read.insert(output.name());
    for (const onnx::NodeProto& inner : body.node()) {
      read.insert(inner.input().begin(), inner.input().end());
      read.merge(captured_names(inner));
    }
    for (const auto& input : body.input()) read.erase(input.name());
    for (const auto& tensor : body.initializer()) read.erase(tensor.name());
    for (const onnx::NodeProto& inner : body.node()) {
      for (const std::string& output : inner.output()) read.erase(output);
    }
    captured.merge(read);
  }
  return captured;
}

const onnx::AttributeProto* find_attribute(const onnx::NodeProto& node, std::string_view name) {
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    if (attribute.name() == name) return &attribute;
  }
  return nullptr;
}

class Inliner {
 public:
  Inliner(const std::shared_ptr<const onnx::ModelProto>& model, const std::string& path,
          graph::NetworkBuilder& builder)
      : model_(model), path_(path), builder_(builder), functions_(*model) {
    const onnx::GraphProto& network = model->graph();
    for (const auto& input : network.input()) taken_.insert(input.name());
    for (const auto& output : network.output()) taken_.insert(output.name());
    for (const auto& tensor : network.initializer()) taken_.insert(tensor.name());
    for (const auto& node : network.node())
      taken_.insert(node.output().begin(), node.output().end());
  }

  void add(const Nodes& nodes, const NameScope& scope) {
    added_ += nodes.size();
    if (added_ > graph::kNodeLimit) {
      throw Error(
          "", fmt::format("it has {} nodes or more; the limit is {}", added_, graph::kNodeLimit));
    }
    std::vector<graph::OperatorCall> calls;
    calls.reserve(nodes.size());
    for (const onnx::NodeProto& node : nodes) calls.push_back(call_in(scope, node));
    for (const std::size_t position : dependency_order(calls)) {
      add(nodes[static_cast<int>(position)], calls[position], scope);
    }
  }

 private:
  /// Without its attributes, and with what its subgraphs capture as further inputs.
  static graph::OperatorCall call_in(const NameScope& scope, const onnx::NodeProto& node) {
    graph::OperatorCall call = bare_call_of(node);
    call.name = scope.node_prefix + call.name;
    call.opset = scope.opset;
    for (const std::string& name : captured_names(node)) call.inputs.push_back(name);
    for (std::string& name : call.inputs) name = scope.name_for(name);
    for (std::string& name : call.outputs) name = scope.name_for(name);
    return call;
  }

  void add(const onnx::NodeProto& node, graph::OperatorCall& call, const NameScope& scope) {
    if (call.op == "If") return add_branch(node, call, scope);
    try {
      if (add_if_emptied(node, call)) return;
      call.attributes = attributes_of(node, scope);
    } catch (const Error& error) {
      return builder_.add_refused(call, error.what());
    }
    const onnx::FunctionProto* function = functions_.called_by(node);
    if (function == nullptr) return builder_.add_call(call);
    add_function(*function, call, scope);
  }

  // Some exporters keep the weights in Constant nodes, which can be emptied too.
  bool add_if_emptied(const onnx::NodeProto& node, const graph::OperatorCall& call) {
    const onnx::AttributeProto* value =
        call.op == "Constant" ? find_attribute(node, "value") : nullptr;
    if (value == nullptr || !value->has_t() || call.outputs.size() != 1) return false;
    const StoredTensor stored = open_tensor({model_, &value->t()}, path_);
    if (stored.absence.empty()) return false;
    builder_.add_constant(call.outputs[0], stored.shape, stored.type, stored.elements,
                          stored.absence);
    return true;
  }

  Attributes attributes_of(const onnx::NodeProto& node, const NameScope& scope) const {
    Attributes attributes;
    for (const onnx::AttributeProto& proto : node.attribute()) {
      if (proto.ref_attr_name().empty()) {
        attributes.emplace(
            proto.name(), within(proto.name(), [&] { return attribute_of(model_, proto, path_); }));
      } else if (const auto given = scope.attributes.find(proto.ref_attr_name());
                 given != scope.attributes.end()) {
        attributes.emplace(proto.name(), given->second);
      }
    }
    return attributes;
  }

  /// A scope for the nodes that replace `call`.
  NameScope scope_of(const graph::OperatorCall& call, const Nodes& nodes, const NameScope& caller) {
    if (caller.depth == kInliningDepthLimit) {
      throw Error(
          "",
          fmt::format("its functions and branches nest past the limit of {}; one may call itself",
                      kInliningDepthLimit));
    }
    NameScope scope{
        .node_prefix = call.name + "/", .opset = caller.opset, .depth = caller.depth + 1};
    for (const onnx::NodeProto& node : nodes) {
      for (const std::string& output : node.output())
        scope.names[output] = inner_name(call, output);
    }
    return scope;
  }

  /// After the call's first output, which is unique, as its name may not be. A number follows if
  /// another tensor has that name.
  std::string inner_name(const graph::OperatorCall& call, const std::string& name) {
    const auto output = std::ranges::find_if_not(call.outputs, &std::string::empty);
    const std::string plain = (output == call.outputs.end() ? call.name : *output) + "/" + name;
    std::string fresh = plain;
    for (int64_t n = 2; !taken_.insert(fresh).second; ++n) fresh = fmt::format("{}_{}", plain, n);
    return fresh;
  }

  void add_function(const onnx::FunctionProto& function, const graph::OperatorCall& call,
                    const NameScope& caller) {
    if (std::ssize(call.inputs) > function.input_size() ||
        std::ssize(call.outputs) > function.output_size()) {
      return builder_.add_refused(call, "it has more inputs or outputs than its function");
    }
    NameScope scope = scope_of(call, function.node(), caller);
    if (const std::optional<int64_t> opset = opset_of(function)) scope.opset = opset;
    scope.attributes = call.attributes;
    scope.attributes.merge(default_attributes(function, path_));
    for (int i = 0; i < function.input_size(); ++i) {
      scope.names[function.input(i)] = i < std::ssize(call.inputs) ? call.inputs[i] : "";
    }
    add(function.node(), scope);
    for (int i = 0; i < std::ssize(call.outputs); ++i)
      name_result(call, i, scope.name_for(function.output(i)));
  }

  void add_branch(const onnx::NodeProto& node, const graph::OperatorCall& call,
                  const NameScope& caller) {
    const auto* then_branch = find_attribute(node, "then_branch");
    const auto* else_branch = find_attribute(node, "else_branch");
    for (const onnx::AttributeProto* branch : {then_branch, else_branch}) {
      if (node.input_size() == 1 && branch != nullptr &&
          branch->g().output_size() == node.output_size())
        continue;
      return builder_.add_refused(
          call, "it needs a condition, and two branches with a result for each output");
    }
    const std::optional<bool> choice = builder_.add_choice(call);
    if (!choice) return;
    const onnx::GraphProto& branch = (*choice ? then_branch : else_branch)->g();
    NameScope scope = scope_of(call, branch.node(), caller);
    scope.outer = &caller;
    scope.attributes = caller.attributes;
    for (const onnx::TensorProto& proto : branch.initializer()) {
      const std::string& name = scope.names[proto.name()] = inner_name(call, proto.name());
      const StoredTensor stored = within(fmt::format("initializer '{}'", name), [&] {
        return open_tensor({model_, &proto}, path_);
      });
      builder_.add_constant(name, stored.shape, stored.type, stored.elements, stored.absence);
    }
    add(branch.node(), scope);
    for (int i = 0; i < branch.output_size(); ++i)
      name_result(call, i, scope.name_for(branch.output(i).name()));
  }

  void name_result(const graph::OperatorCall& call, int position, const std::string& result) {
    if (call.outputs[position].empty()) return;
    within(fmt::format("node '{}' ({})", call.name, call.op),
           [&] { builder_.add_alias(call.outputs[position], result); });
  }

  const std::shared_ptr<const onnx::ModelProto>& model_;
  const std::string& path_;
  graph::NetworkBuilder& builder_;
  LocalFunctions functions_;
  std::set<std::string> taken_;  ///< The names of the main graph's tensors, and those made so far.
  int64_t added_ = 0;
};

}  // namespace

void add_nodes(const std::shared_ptr<const onnx::ModelProto>& model, const std::string& path,
               graph::NetworkBuilder& builder) {
  Inliner(model, path, builder).add(model->graph().node(), NameScope{});
}

}  // namespace stridesim::formats
