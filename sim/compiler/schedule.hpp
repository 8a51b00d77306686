#pragma once

#include "graph/graph.hpp"
#include "isa/hardware.hpp"
#include "isa/program.hpp"

namespace stridesim::compiler {

/// The instructions of each node in the graph's order, with addresses but no waits.
isa::Program schedule(const graph::Graph& graph, const isa::Hardware& hardware);

}  // namespace stridesim::compiler
