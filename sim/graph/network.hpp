#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "base/error.hpp"
#include "graph/graph.hpp"

// What a file format hands over: named operators with ONNX's attributes and meaning.
namespace stridesim::graph {

inline constexpr int64_t kLatestOpset = 23;

using Attribute =
    std::variant<int64_t, double, std::string, std::vector<int64_t>, std::vector<double>, Tensor>;

struct OperatorCall {
  std::string name;
  std::string op;
  std::vector<std::string> inputs;  ///< An empty name skips an optional input.
  std::vector<std::string> outputs;
  std::map<std::string, Attribute> attributes;
};

/// The tensor that the user gave for a network input.
struct GivenValue {
  Constant elements;
  bool serves_as_constant = false;
};
using GivenValues = std::map<ValueId, GivenValue>;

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
};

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
  /// An input whose tensor is known. It serves as a constant where an operator takes a parameter or
  /// weights, and stops being an input if nothing else reads it.
  void add_given_input(const std::string& name, const Tensor& tensor, ElementType type);
  void add_constant(const std::string& name, Shape shape, ElementType type, Constant constant);
  void add_call(const OperatorCall& call);
  void add_output(const std::string& name);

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
  };

  ValueId add_named(std::string_view role, const std::string& name, Value value);
  void build(const OperatorCall& call, int64_t source);
  void define_outputs(const OperatorCall& call, const std::map<std::size_t, ValueId>& results,
                      int64_t fold_depth);
  void define(const std::string& name, Definition definition);

  Draft draft_;
  int64_t opset_;
  std::unordered_map<std::string, Definition> names_;
  GivenValues given_;
};

}  // namespace stridesim::graph
