#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "base/error.hpp"
#include "graph/given_inputs.hpp"
#include "graph/graph.hpp"

// What a file format hands over: named operators with ONNX's attributes and meaning.
namespace stridesim::graph {

inline constexpr int64_t kLatestOpset = 26;

class Context;

using Attribute =
    std::variant<int64_t, double, std::string, std::vector<int64_t>, std::vector<double>, Tensor>;

struct OperatorCall {
  std::string name;
  std::string op;
  std::vector<std::string> inputs;  ///< An empty name skips an optional input.
  std::vector<std::string> outputs;
  std::map<std::string, Attribute> attributes;
  std::optional<int64_t> opset;  ///< If it is not the network's.
  Sparsity sparsity;             ///< Of its weights.
};

/// One reason why a network cannot be built.
struct Problem {
  std::optional<int64_t> source;  ///< None for a network input, constant or output.
  std::string reason;
};

/// What could be built of a network. The graph can run only if there are no problems.
struct Draft {
  Graph graph;
  std::vector<Problem> problems;
  std::vector<int64_t> unchecked;  ///< Source nodes that read something that could not be built.
  std::vector<std::string> cut;    ///< The last tensors before those and the problems.
};

/// How to run what comes before a draft's problems. Empty if nothing does.
std::string cut_advice(const Draft& draft);

/// The refusal of a network with problems, which keeps what could be built of it.
class IncompleteNetwork : public Error {
 public:
  explicit IncompleteNetwork(Draft draft);

  const Draft& draft() const { return *draft_; }

 private:
  std::shared_ptr<const Draft> draft_;  // Copying an exception must not throw.
};

/// Builds a graph call by call. A call that cannot be built is recorded and building goes on, so
/// that every unsupported node is reported at once. Calls come after the calls that they read.
class NetworkBuilder {
 public:
  NetworkBuilder(std::string origin, int64_t opset);

  void add_input(const std::string& name, Shape shape, ElementType type);
  /// An input whose tensor is known. Where it decides a shape it serves as a constant, and it stops
  /// being an input if nothing else reads it.
  void add_given_input(const std::string& name, const Tensor& tensor, ElementType type);
  /// `absence` says why the constant has no elements, if it has none.
  void add_constant(const std::string& name, Shape shape, ElementType type, Constant constant,
                    std::string absence = {});
  /// A constant that nothing may read, for `reason`.
  void add_unreadable(const std::string& name, const std::string& reason);
  void add_call(const OperatorCall& call);
  /// A call of an operator that only its file format knows. `build` is as for an Operator.
  void add_call(const OperatorCall& call, const std::function<ValueId(Context&)>& build);
  /// A call that its file format has found fault with.
  void add_refused(const OperatorCall& call, const std::string& reason);
  /// An If, whose first input is its condition. The caller adds the branch that is taken, and
  /// names its results. None if there is no telling which, and the call is then a problem.
  std::optional<bool> add_choice(const OperatorCall& call);
  /// Another name for what `original` names.
  void add_alias(const std::string& name, const std::string& original);
  void add_output(const std::string& name);

  /// Makes these tensors the outputs in place of the network's own, and drops what they do not
  /// need.
  void cut_at(std::vector<std::string> names) { cut_ = std::move(names); }

  /// Null if nothing of that name was made.
  const Value* find(const std::string& name) const;

  /// Records the opset in the graph, for a format whose files state one.
  void record_opset() { draft_.graph.opset = opset_; }

  const Draft& draft() const { return draft_; }

  /// Refuses the network, listing every node that could not be built.
  Graph finish() &&;

 private:
  struct Definition {
    ValueId value = kNoValue;  ///< kNoValue if it could not be built.
    int64_t fold_depth = 0;    ///< The longest chain of calls behind a folded constant.
    std::string lack;          ///< Why an optional output cannot be read, if it cannot.
    std::string absence;
    std::optional<int64_t> source;  ///< The call that makes it.
  };

  struct Operands {
    std::vector<ValueId> values;
    int64_t fold_depth = 0;
    bool are_built = true;
  };

  ValueId add_named(std::string_view role, const std::string& name, Value value);
  int64_t begin_source(const OperatorCall& call);
  /// Records a source node, and what `build` refuses of it.
  void add_source(const OperatorCall& call, const std::function<void(const Operands&)>& build);
  Operands operands_of(const OperatorCall& call);
  void leave_unbuilt(const OperatorCall& call);
  void note_read(const Definition& definition);
  void note_boundary(const std::string& name);
  void add_terminal(const std::string& name);
  void apply_cut();
  void define_outputs(const OperatorCall& call, const std::map<std::size_t, ValueId>& results,
                      int64_t fold_depth);
  void define(const std::string& name, Definition definition);

  Draft draft_;
  int64_t opset_;
  std::unordered_map<std::string, Definition> names_;
  GivenInputs given_;
  std::vector<std::vector<int64_t>> read_sources_;  ///< By source: those whose results it reads.
  std::set<ValueId> boundary_;                      ///< The values of Draft::cut.
  std::vector<NamedValue> computed_;
  std::vector<std::string> outputs_;
  std::vector<std::string> cut_;
};

}  // namespace stridesim::graph
