#pragma once

#include <vector>

#include "compiler/steps/outline.hpp"

namespace stridesim::compiler {

/// A refusal for each source node that cannot be compiled even alone, as when its smallest tiles
/// outgrow the SRAM. Compiling the whole graph stops at the first.
std::vector<NodeRefusal> nodes_that_do_not_fit(const graph::Graph& lowered,
                                               const isa::Hardware& hardware);

}  // namespace stridesim::compiler
