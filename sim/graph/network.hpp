#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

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

/// Builds a graph call by call. A call that cannot be built is recorded and building goes on, so
/// that every unsupported node is reported at once.
class NetworkBuilder {
 public:
  NetworkBuilder(std::string origin, int64_t opset);

  void add_input(const std::string& name, Shape shape, ElementType type);
  void add_constant(const std::string& name, Shape shape, ElementType type, Constant constant);
  void add_call(const OperatorCall& call);
  void add_output(const std::string& name);

  /// Null if nothing of that name was made.
  const Value* find(const std::string& name) const;

  /// Refuses the network, listing every node that could not be built.
  Graph finish() &&;

 private:
  Graph graph_;
};

}  // namespace stridesim::graph
