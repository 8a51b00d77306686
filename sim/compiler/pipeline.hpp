#pragma once

#include "graph/graph.hpp"
#include "isa/hardware/hardware.hpp"
#include "isa/program/program.hpp"
#include "lowering/limits.hpp"
#include "lowering/options.hpp"

namespace stridesim::compiler {

/// A lowered graph, which can run only if there are no objections.
struct Attempt {
  graph::Graph graph;
  std::vector<lowering::Objection> objections;
};

/// Runs the graph passes, and gathers the objections to the source and to the result.
Attempt try_lower(const graph::Graph& source, const isa::Hardware& hardware, Lowering lowering,
                  Precision precision);

/// Runs the graph passes, giving a graph that `hardware` can run. Refuses, by node, what it cannot.
graph::Graph lower(const graph::Graph& source, const isa::Hardware& hardware, Lowering lowering,
                   Precision precision);

/// Tiles, schedules, allocates and synchronises a lowered graph. Leaves Program::lowering to the
/// caller, who knows what was asked for.
isa::Program compile(const graph::Graph& lowered, const isa::Hardware& hardware);

/// False when the precision stands in for a quantisation that the model does not have, so that
/// only the timing has meaning.
bool has_values(const graph::Graph& source, const isa::Hardware& hardware, Precision precision);

}  // namespace stridesim::compiler
