#pragma once

#include "graph/graph.hpp"

// Keeping the int32 sums of a quantised Conv true to the real numbers that they stand for. What
// does not fit is refused when the constants are read, so a timing-only run reads none of them.
namespace stridesim::lowering {

/// Puts the real, constant bias of an integer Conv in steps of its sums.
void make_bias_integer(graph::Graph& graph, graph::Node& node);

/// Refuses constant weights with which some input takes a sum that is to be scaled past int32.
void guard_against_wrapping(graph::Graph& graph, graph::Node& node);

}  // namespace stridesim::lowering
