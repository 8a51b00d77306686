#pragma once

#include "base/error.hpp"
#include "graph/graph.hpp"
#include "isa/hardware/hardware.hpp"
#include "isa/program/program.hpp"

namespace stridesim::compiler {

/// A source node cannot be compiled.
struct NodeRefusal : Error {
  NodeRefusal(const graph::Graph& graph, int64_t node, const Error& why)
      : Error(graph.describe_source(node), why), source(node), cause(why) {}

  int64_t source;
  Error cause;  ///< Without the node's name.
};

/// The instructions of each node in the graph's order, with addresses but no waits.
isa::Program schedule(const graph::Graph& graph, const isa::Hardware& hardware);

}  // namespace stridesim::compiler
