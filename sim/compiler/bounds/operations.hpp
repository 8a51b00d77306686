#pragma once

#include "compiler/bounds/input_windows.hpp"
#include "isa/hardware/hardware.hpp"
#include "isa/program/program.hpp"

namespace stridesim::compiler {

/// Adds a node's products and vector work to its layer, and the shapes of any rewrite.
void add_operations(const graph::Graph& graph, const Producers& producers, const graph::Node& node,
                    const isa::Hardware& hardware, isa::Layer& layer);

}  // namespace stridesim::compiler
