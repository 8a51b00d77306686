#pragma once

#include "compiler/steps/tensors.hpp"

namespace stridesim::compiler {

/// The steps for the nodes of one layer, with their work and their results.
std::vector<Step> steps_of(std::span<const graph::Node> nodes, const graph::Graph& graph,
                           const isa::Hardware& hardware, Tensors& tensors, bool may_stack);

}  // namespace stridesim::compiler
