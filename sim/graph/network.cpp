#include "graph/network.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/shell.hpp"
#include "base/suggestion.hpp"
#include "base/text.hpp"
#include "graph/cut.hpp"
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
  const std::string advice = cut_advice(draft);
  return advice.empty() ? text : text + "\n  " + advice;
}

}  // namespace

std::string cut_advice(const Draft& draft) {
  constexpr std::size_t kMostNames = 64;
  if (draft.cut.empty() || draft.cut.size() > kMostNames) return "";
  std::string text = "to run the part before that, cut the network:";
  for (const std::string& name : draft.cut) text += " --cut " + shell_quoted(printable(name));
  return text;
}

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
  if (id != kNoValue) given_.add(id, tensor.converted(type));
}

void NetworkBuilder::add_constant(const std::string& name, Shape shape, ElementType type,
                                  Constant constant, std::string absence) {
  add_named("constant", name, {std::move(shape), type, std::move(constant)});
  names_.at(name).absence = std::move(absence);
}

void NetworkBuilder::add_unreadable(const std::string& name, const std::string& reason) {
  define(name, {.lack = fmt::format("'{}', but {}", name, reason)});
}

void NetworkBuilder::add_call(const OperatorCall& call) {
  // An operator that is unknown is a problem even if its inputs could not be built.
  const Operator* entry = nullptr;
  try {
    entry = &find_operator(call.op);
  } catch (const Error& error) {
    return add_refused(call, error.what());
  }
  add_call(call, entry->build);
}

void NetworkBuilder::add_call(const OperatorCall& call,
                              const std::function<ValueId(Context&)>& build) {
  add_source(call, [&](const Operands& operands) {
    if (call.outputs.empty()) throw Error("", "it has no output");
    given_.note_call(draft_.graph, call.op, operands.values);
    Context context(draft_.graph, call, operands.values, std::ssize(draft_.graph.sources) - 1,
                    call.opset.value_or(opset_), given_);
    context.set_output(0, build(context));
    context.refuse_unread();
    define_outputs(call, context.outputs(), operands.fold_depth + 1);
  });
}

void NetworkBuilder::add_refused(const OperatorCall& call, const std::string& reason) {
  const int64_t source = begin_source(call);
  draft_.problems.push_back({source, reason});
  leave_unbuilt(call);
}

std::optional<bool> NetworkBuilder::add_choice(const OperatorCall& call) {
  std::optional<bool> choice;
  // Its further inputs are what the branches read, which the one that is taken will ask for.
  OperatorCall head = call;
  head.inputs.resize(1);
  add_source(head, [&](const Operands& operands) {
    const Graph& graph = draft_.graph;
    const ValueId id = operands.values[0];
    if (id == kNoValue || element_count(graph.values[id].shape) != 1) {
      throw Error("", "its condition must be one truth value");
    }
    const std::optional<Value> known = given_.resolve(graph, id);
    if (!known) {
      throw Error("", fmt::format("its condition ('{}') must be known before the network runs; {}",
                                  head.inputs[0], given_.remedy(graph, id)));
    }
    choice = read_constant(*known).reals().front() != 0;
    if (graph.values[id].constant) return;
    draft_.graph.warnings.push_back(
        graph.describe_source(std::ssize(graph.sources) - 1) +
        ": the cycles are those of the branch that the given inputs choose");
  });
  if (!choice) leave_unbuilt(call);
  return choice;
}

void NetworkBuilder::add_alias(const std::string& name, const std::string& original) {
  const auto found = names_.find(original);
  if (found == names_.end())
    throw Error("", fmt::format("'{}' is never defined", printable(original)));
  define(name, found->second);
}

void NetworkBuilder::add_output(const std::string& name) { outputs_.push_back(name); }

void NetworkBuilder::add_terminal(const std::string& name) {
  const auto refuse = [&](const std::string& reason) {
    draft_.problems.push_back({std::nullopt, reason});
  };
  const auto found = names_.find(name);
  if (found == names_.end()) return refuse(fmt::format("output '{}' is never defined", name));
  const Definition& definition = found->second;
  if (!definition.lack.empty()) return refuse("the network's outputs include " + definition.lack);
  if (definition.value == kNoValue) return;

  const Value& value = draft_.graph.values[definition.value];
  note_read(definition);
  draft_.graph.outputs.push_back({name, definition.value, value.type});
}

const Value* NetworkBuilder::find(const std::string& name) const {
  const auto found = names_.find(name);
  if (found == names_.end() || found->second.value == kNoValue) return nullptr;
  return &draft_.graph.values[found->second.value];
}

Graph NetworkBuilder::finish() && {
  Graph& graph = draft_.graph;
  for (const std::string& name : cut_.empty() ? outputs_ : cut_) {
    add_terminal(name);
    note_boundary(name);
  }
  if (!cut_.empty()) apply_cut();
  if (!draft_.problems.empty()) {
    const auto is_of_node = [](const Problem& problem) { return problem.source.has_value(); };
    if (!cut_.empty() || !std::ranges::all_of(draft_.problems, is_of_node)) draft_.cut.clear();
    throw IncompleteNetwork(std::move(draft_));
  }
  if (graph.outputs.empty()) throw Error(graph.origin, "the network has no outputs");
  const std::vector<int64_t> readers = count_readers(graph);
  std::erase_if(graph.inputs, [&](const Terminal& input) {
    return (given_.was_resolved(input.value) || !cut_.empty()) && readers[input.value] == 0;
  });
  for (Terminal& input : graph.inputs) input.preset = given_.preset_of(input.value);
  graph.names = std::make_shared<std::vector<NamedValue>>(std::move(computed_));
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

int64_t NetworkBuilder::begin_source(const OperatorCall& call) {
  Graph& graph = draft_.graph;
  if (std::ssize(graph.sources) == kNodeLimit) {
    throw Error(graph.origin, fmt::format("the network is past the limit of {} nodes", kNodeLimit));
  }
  const bool unnamed = call.name.empty() && !call.outputs.empty();
  graph.sources.push_back({.name = unnamed ? call.outputs.front() : call.name,
                           .op = call.op,
                           .sparsity = call.sparsity});
  std::vector<int64_t>& read = read_sources_.emplace_back();
  for (const std::string& name : call.inputs) {
    const auto found = names_.find(name);
    if (found != names_.end() && found->second.source) read.push_back(*found->second.source);
  }
  return std::ssize(graph.sources) - 1;
}

void NetworkBuilder::add_source(const OperatorCall& call,
                                const std::function<void(const Operands&)>& build) {
  const int64_t source = begin_source(call);
  const std::size_t nodes_before = draft_.graph.nodes.size();
  try {
    const Operands operands = operands_of(call);
    if (operands.are_built) return build(operands);
    draft_.unchecked.push_back(source);
  } catch (const Error& error) {
    draft_.graph.nodes.resize(nodes_before);
    draft_.problems.push_back({source, error.what()});
  }
  leave_unbuilt(call);
}

NetworkBuilder::Operands NetworkBuilder::operands_of(const OperatorCall& call) {
  Operands operands;
  for (const std::string& name : call.inputs) {
    if (name.empty()) {
      operands.values.push_back(kNoValue);
      continue;
    }
    const auto found = names_.find(name);
    if (found == names_.end()) {
      throw Error("", fmt::format("it reads '{}', which nothing before it defines", name));
    }
    const Definition& definition = found->second;
    if (!definition.lack.empty()) throw Error("", "it reads " + definition.lack);
    note_read(definition);
    operands.values.push_back(definition.value);
    operands.are_built = operands.are_built && definition.value != kNoValue;
    operands.fold_depth = std::max(operands.fold_depth, definition.fold_depth);
  }
  return operands;
}

// Its outputs still count as defined, so that their readers are not blamed.
void NetworkBuilder::leave_unbuilt(const OperatorCall& call) {
  for (const std::string& name : call.inputs) note_boundary(name);
  for (const std::string& name : call.outputs) {
    if (!name.empty())
      names_.try_emplace(name, Definition{.source = std::ssize(draft_.graph.sources) - 1});
  }
}

void NetworkBuilder::note_read(const Definition& definition) {
  if (definition.absence.empty() || !draft_.graph.absent_data.empty()) return;
  draft_.graph.absent_data = printable(definition.absence) +
                             ", so the network has timing but no values; use --timing-only";
}

void NetworkBuilder::note_boundary(const std::string& name) {
  const Value* value = find(name);
  if (value == nullptr || value->constant || !names_.at(name).source) return;
  if (boundary_.insert(names_.at(name).value).second) draft_.cut.push_back(name);
}

void NetworkBuilder::apply_cut() {
  std::vector<bool> needed(read_sources_.size());
  for (const std::string& name : cut_) {
    const auto found = names_.find(name);
    if (found == names_.end()) {
      std::vector<std::string_view> known;
      known.reserve(names_.size());
      for (const auto& [other, definition] : names_) known.push_back(other);
      std::ranges::sort(known);
      throw Error(draft_.graph.origin,
                  fmt::format("--cut: it has no tensor '{}'{}", printable(name),
                              printable(suggestion(name, known))));
    }
    if (found->second.source) needed[*found->second.source] = true;
  }
  for (std::size_t source = needed.size(); source-- > 0;) {
    if (!needed[source]) continue;
    for (const int64_t read : read_sources_[source]) needed[read] = true;
  }
  keep_sources(draft_, needed);
}

void NetworkBuilder::define_outputs(const OperatorCall& call,
                                    const std::map<std::size_t, ValueId>& results,
                                    int64_t fold_depth) {
  const int64_t source = std::ssize(draft_.graph.sources) - 1;
  bool all_folded = true;
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    const std::string& name = call.outputs[i];
    if (name.empty()) continue;
    if (!results.contains(i)) {
      define(name, {.lack = fmt::format("'{}', but output {} of {} is not supported", name, i + 1,
                                        call.op),
                    .source = source});
      continue;
    }
    const bool is_folded = draft_.graph.values[results.at(i)].constant.has_value();
    if (is_folded && fold_depth > kFoldDepthLimit) {
      throw Error("", fmt::format("a chain of nodes that read only constants is past the limit of "
                                  "{}; store the result in the model",
                                  kFoldDepthLimit));
    }
    all_folded = all_folded && is_folded;
    define(name,
           {.value = results.at(i), .fold_depth = is_folded ? fold_depth : 0, .source = source});
  }
  draft_.graph.sources.back().is_constant = all_folded;
}

void NetworkBuilder::define(const std::string& name, Definition definition) {
  const ValueId id = definition.value;
  if (!names_.insert({name, std::move(definition)}).second) {
    throw Error("", fmt::format("the name '{}' is defined twice; rename one", name));
  }
  if (id != kNoValue && !draft_.graph.values[id].constant) computed_.push_back({name, id});
}

}  // namespace stridesim::graph
