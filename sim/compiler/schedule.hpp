#pragma once

#include <string>

#include "base/error.hpp"
#include "graph/graph.hpp"
#include "isa/hardware.hpp"
#include "isa/program.hpp"

namespace stridesim::compiler {

/// A source node cannot be compiled.
struct NodeRefusal : Error {
  NodeRefusal(const graph::Graph& graph, int64_t node, const std::string& why)
      : Error(graph.describe_source(node), why), source(node), reason(why) {}

  int64_t source;
  std::string reason;
};

/// The instructions of each node in the graph's order, with addresses but no waits.
isa::Program schedule(const graph::Graph& graph, const isa::Hardware& hardware);

}  // namespace stridesim::compiler
