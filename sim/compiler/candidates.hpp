#pragma once

#include "compiler/candidate.hpp"
#include "compiler/decide/lowerings.hpp"

namespace stridesim::compiler {

/// Schedules a network under each of the `uniform` choices that might pay, and under the best mix
/// of them. `first` is the graph under the first. Each choice is searched as if it had been asked
/// for, so `auto` has the candidates of every lowering that it could take.
std::vector<Candidate> search_candidates(const graph::Graph& unlowered, graph::Graph first,
                                         const std::vector<StrideChoices>& uniform,
                                         const Pinned& pinned, const Request& request);

}  // namespace stridesim::compiler
