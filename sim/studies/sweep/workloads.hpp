#pragma once

#include <string>
#include <vector>

#include "graph/graph.hpp"
#include "studies/sweep/definition.hpp"

namespace stridesim::studies::sweep {

struct Workload {
  graph::Graph network;
  std::string hash;  ///< Of the names and the bytes of the files that the network was read from.
};

std::vector<Workload> load_workloads(const Sweep& sweep);

/// What a point's figures take on trust about the network, such as "weights pruned to 2:4".
std::vector<std::string> assumptions_of(const graph::Graph& network, const isa::Hardware& hardware,
                                        Precision precision);

}  // namespace stridesim::studies::sweep
