#include "graph/network.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/operators/context.hpp"
#include "graph/operators/table.hpp"

namespace stridesim::graph {
namespace {

// A folded constant is made by recursion, which must fit the stack.
constexpr int64_t kFoldDepthLimit = 500;

std::string describe_problem(const Graph& graph, const Problem& problem) {
  const std::string reason = printable(problem.reason);
  return problem.source ? graph.describe_source(*problem.source) + ": " + reason : reason;
}

std::string describe_problems(const Draft& draft) {
  const bool several = draft.problems.size() > 1;
  std::string text = several ? fmt::format("{} problems", draft.problems.size()) : "";
  for (const Problem& problem : draft.problems) {
    text += (several ? "\n  " : "") + describe_problem(draft.graph, problem);
  }
  if (const std::size_t count = draft.unchecked.size(); count > 0) {
    text += fmt::format("\n  {} dependent {} not checked", count,
                        count == 1 ? "node was" : "nodes were");
  }
  return text;
}

}  // namespace

IncompleteNetwork::IncompleteNetwork(Draft draft)
    : Error(draft.graph.origin, describe_problems(draft)),
      draft_(std::make_shared<const Draft>(std::move(draft))) {}

NetworkBuilder::NetworkBuilder(std::string origin, int64_t opset) : opset_(opset) {
  if (opset < 1 || opset > kLatestOpset) {
    throw Error(origin, fmt::format("opset {0} is not supported; export the model with opset {1} "
                                    "or lower",
                                    opset, kLatestOpset));
  }
  draft_.graph.origin = std::move(origin);
}

void NetworkBuilder::add_input(const std::string& name, Shape shape, ElementType type) {
  const ValueId id = add_named("input", name, {std::move(shape), type});
  if (id != kNoValue) draft_.graph.inputs.push_back({name, id, type});
}

void NetworkBuilder::add_given_input(const std::string& name, const Tensor& tensor,
                                     ElementType type) {
  if (tensor.count() == 0) return add_constant(name, tensor.shape(), type, Constant(tensor));
  add_input(name, tensor.shape(), type);
  const ValueId id = names_.at(name).value;
  if (id != kNoValue) given_.emplace(id, GivenValue{Constant(tensor)});
}

void NetworkBuilder::add_constant(const std::string& name, Shape shape, ElementType type,
                                  Constant constant) {
  add_named("constant", name, {std::move(shape), type, std::move(constant)});
}

void NetworkBuilder::add_call(const OperatorCall& call) {
  Graph& graph = draft_.graph;
  const int64_t source = std::ssize(graph.sources);
  if (source == kNodeLimit) {
    throw Error(graph.origin, fmt::format("the network is past the limit of {} nodes", kNodeLimit));
  }
  const bool unnamed = call.name.empty() && !call.outputs.empty();
  graph.sources.push_back({.name = unnamed ? call.outputs.front() : call.name, .op = call.op});

  const std::size_t nodes_before = graph.nodes.size();
  try {
    build(call, source);
  } catch (const Error& error) {
    graph.nodes.resize(nodes_before);
    draft_.problems.push_back({source, error.what()});
  }
  // Outputs that were not built still count as defined, so that their readers are not blamed.
  for (const std::string& name : call.outputs) {
    if (!name.empty()) names_.try_emplace(name);
  }
}

void NetworkBuilder::add_output(const std::string& name) {
  const auto refuse = [&](const std::string& reason) {
    draft_.problems.push_back({std::nullopt, reason});
  };
  const auto found = names_.find(name);
  if (found == names_.end()) return refuse(fmt::format("output '{}' is never defined", name));
  const Definition& definition = found->second;
  if (!definition.lack.empty()) return refuse("the network's outputs include " + definition.lack);
  if (definition.value == kNoValue) return;

  const Value& value = draft_.graph.values[definition.value];
  if (element_count(value.shape) == 0) {
    return refuse(
        fmt::format("output '{}' ({}) has no elements; remove it", name, describe(value.shape)));
  }
  draft_.graph.outputs.push_back({name, definition.value, value.type});
}

const Value* NetworkBuilder::find(const std::string& name) const {
  const auto found = names_.find(name);
  if (found == names_.end() || found->second.value == kNoValue) return nullptr;
  return &draft_.graph.values[found->second.value];
}

Graph NetworkBuilder::finish() && {
  Graph& graph = draft_.graph;
  if (!draft_.problems.empty()) throw IncompleteNetwork(std::move(draft_));
  if (graph.outputs.empty()) throw Error(graph.origin, "the network has no outputs");
  const std::vector<int64_t> readers = count_readers(graph);
  std::erase_if(graph.inputs, [&](const Terminal& input) {
    const auto given = given_.find(input.value);
    return given != given_.end() && given->second.serves_as_constant && readers[input.value] == 0;
  });
  verify(graph);
  return std::move(graph);
}

ValueId NetworkBuilder::add_named(std::string_view role, const std::string& name, Value value) {
  try {
    const ValueId id = draft_.graph.add_value(std::move(value));
    define(name, {id});
    return id;
  } catch (const Error& error) {
    draft_.problems.push_back({std::nullopt, fmt::format("{} '{}': {}", role, name, error.what())});
    names_.try_emplace(name);
    return kNoValue;
  }
}

void NetworkBuilder::build(const OperatorCall& call, int64_t source) {
  const Operator& entry = find_operator(call.op);
  std::vector<ValueId> inputs;
  int64_t fold_depth = 0;
  bool inputs_built = true;
  for (const std::string& name : call.inputs) {
    if (name.empty()) {
      inputs.push_back(kNoValue);
      continue;
    }
    const auto found = names_.find(name);
    if (found == names_.end()) {
      throw Error("", fmt::format("it reads '{}', which nothing before it defines", name));
    }
    if (!found->second.lack.empty()) throw Error("", "it reads " + found->second.lack);
    inputs.push_back(found->second.value);
    inputs_built = inputs_built && inputs.back() != kNoValue;
    fold_depth = std::max(fold_depth, found->second.fold_depth);
  }
  if (!inputs_built) {
    draft_.unchecked.push_back(source);
    return;
  }
  if (call.outputs.empty()) throw Error("", "it has no output");
  Context context(draft_.graph, call, std::move(inputs), source, opset_, given_);
  context.set_output(0, entry.build(context));
  context.refuse_unread();
  define_outputs(call, context.outputs(), fold_depth + 1);
}

void NetworkBuilder::define_outputs(const OperatorCall& call,
                                    const std::map<std::size_t, ValueId>& results,
                                    int64_t fold_depth) {
  bool all_folded = true;
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    const std::string& name = call.outputs[i];
    if (name.empty()) continue;
    if (!results.contains(i)) {
      define(name, {.lack = fmt::format("'{}', but output {} of {} is not supported", name, i + 1,
                                        call.op)});
      continue;
    }
    const bool is_folded = draft_.graph.values[results.at(i)].constant.has_value();
    if (is_folded && fold_depth > kFoldDepthLimit) {
      throw Error("", fmt::format("a chain of nodes that read only constants is past the limit of "
                                  "{}; store the result in the model",
                                  kFoldDepthLimit));
    }
    all_folded = all_folded && is_folded;
    define(name, {results.at(i), is_folded ? fold_depth : 0});
  }
  draft_.graph.sources.back().is_constant = all_folded;
}

void NetworkBuilder::define(const std::string& name, Definition definition) {
  if (names_.insert({name, std::move(definition)}).second) return;
  throw Error("", fmt::format("the name '{}' is defined twice; rename one", name));
}

}  // namespace stridesim::graph
