#pragma once

#include "compiler/stopwatch.hpp"
#include "graph/graph.hpp"
#include "isa/hardware/hardware.hpp"
#include "isa/program/program.hpp"
#include "lowering/limits.hpp"
#include "lowering/options.hpp"
#include "schedule/schedule.hpp"

namespace stridesim::compiler {

struct Request {
  const isa::Hardware& hardware;
  Lowering lowering = Lowering::automatic;
  Precision precision = Precision::standard;
  const schedule::Pins* pins = nullptr;

  /// Settles near ties. Without it, the estimate and a fixed order do.
  Stopwatch stopwatch;
};

struct Compiled {
  graph::Graph lowered;
  schedule::Decision decision;
  isa::Program program;
  bool had_trials = false;
};

/// Lowers a network, decides its schedule and emits that. Refuses, by node, what the hardware
/// cannot run.
Compiled compile(const graph::Graph& source, const Request& request);

/// The same for a graph that is lowered already, by the estimate alone and without pins.
Compiled compile_lowered(graph::Graph lowered, const Request& request);

/// Refuses a pin of a layer that the network does not have.
void require_pinned_layers(const graph::Graph& source, const Request& request);

/// A lowered graph, which can run only if there are no objections.
struct Attempt {
  graph::Graph graph;
  std::vector<lowering::Objection> objections;
};

/// Runs the graph passes, and gathers the objections to the source and to the result. `auto` goes
/// by the estimate.
Attempt try_lower(const graph::Graph& source, const isa::Hardware& hardware, Lowering lowering,
                  Precision precision);

/// Runs the graph passes, giving a graph that `hardware` can run. Refuses, by node, what it cannot.
graph::Graph lower(const graph::Graph& source, const isa::Hardware& hardware, Lowering lowering,
                   Precision precision);

/// False when the precision stands in for a quantisation that the model does not have, so that
/// only the timing has meaning.
bool has_values(const graph::Graph& source, const isa::Hardware& hardware, Precision precision);

}  // namespace stridesim::compiler
