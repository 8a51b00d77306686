#pragma once

#include <map>

#include "compiler/candidate.hpp"
#include "isa/program/program.hpp"
#include "lowering/limits.hpp"
#include "lowering/options.hpp"

namespace stridesim::compiler {

/// Lowers a network and schedules it in a few ways. Those under the preferred lowering come first,
/// and otherwise they are in the order of their scores. Refuses, by node, what the hardware cannot
/// run.
std::vector<Candidate> candidates_for(const graph::Graph& source, const Request& request);

/// The same for a graph that is lowered already, without pins.
std::vector<Candidate> candidates_for_lowered(const graph::Graph& lowered, const Request& request);

/// Emits a candidate.
isa::Program program_of(const Candidate& candidate, const Request& request);

/// The sources whose pinned tiles sum floats in another order than the compiler's own tiles do.
std::vector<int64_t> reordered_by_tiles(const Candidate& candidate, const isa::Hardware& hardware);

/// Refuses a pin of a layer that the network does not have.
void require_pinned_layers(const graph::Graph& source, const Request& request);

/// A lowered graph, which can run only if there are no objections.
struct Attempt {
  graph::Graph graph;
  std::vector<lowering::Objection> objections;
};

/// Runs the graph passes, and gathers the objections to the source and to the result. `auto` takes
/// the first lowering that each layer can run.
Attempt try_lower(const graph::Graph& source, const isa::Hardware& hardware, Lowering lowering,
                  Precision precision);

/// By source, the lowerings that `auto` chooses among, in its order of preference.
std::map<int64_t, std::vector<Lowering>> lowerings_open_to_auto(const graph::Graph& source,
                                                                const isa::Hardware& hardware,
                                                                Precision precision);

/// Runs the graph passes, giving a graph that `hardware` can run. Refuses, by node, what it cannot.
graph::Graph lower(const graph::Graph& source, const isa::Hardware& hardware, Lowering lowering,
                   Precision precision);

/// False when the precision stands in for a quantisation that the model does not have, so that
/// only the timing has meaning.
bool has_values(const graph::Graph& source, const isa::Hardware& hardware, Precision precision);

}  // namespace stridesim::compiler
