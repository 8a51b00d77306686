#pragma once

#include <optional>
#include <vector>

#include "compiler/steps/outline.hpp"

namespace stridesim::compiler {

/// What stands in the way of compiling a lowered graph.
struct Misfits {
  /// Each source node whose smallest tiles outgrow the SRAM or the accumulators.
  std::vector<NodeRefusal> nodes;
  std::optional<Error> whole;  ///< If the nodes fit, but need too much memory or too many tiles.
};

/// Looks at each step alone, with its operands in memory and the whole SRAM to itself.
Misfits misfits_of(const graph::Graph& lowered, const isa::Hardware& hardware);

}  // namespace stridesim::compiler
