#pragma once

#include <vector>

#include "graph/graph.hpp"
#include "isa/hardware/hardware.hpp"
#include "isa/program/program.hpp"

namespace stridesim::compiler {

/// Gives the layers of `program` their work and their rewritten shapes, and the program its least
/// traffic, from the shapes of the lowered graph. Only Work::off_chip_bytes depends on the
/// schedule, through `on_chip`, which says of each value whether it is in SRAM.
void add_bounds(const graph::Graph& graph, const std::vector<bool>& on_chip,
                const isa::Hardware& hardware, isa::Program& program);

}  // namespace stridesim::compiler
