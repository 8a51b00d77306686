#pragma once

#include <set>
#include <string>
#include <vector>

#include "graph/graph.hpp"
#include "studies/sweep/definition.hpp"

namespace stridesim::studies::sweep {

struct Workload {
  std::string name_or_path;
  std::set<std::string> size_names;  ///< Of its dynamic sizes.
  Sizes sizes;                       ///< What `network` was loaded with.
  graph::Graph network;
  std::string hash;  ///< Of the names and the bytes of the files that the network was read from.
};

/// Refuses an axis over a size that none of them has.
std::vector<Workload> load_workloads(const Sweep& sweep);

/// Those of `sizes` that have one of the `names`.
Sizes sizes_among(Sizes sizes, const std::set<std::string>& names);

/// Reads the network again if it has other sizes. If its files have changed, that is no fault of
/// the sizes, so what is thrown is no Error.
graph::Graph network_at(const Workload& workload, const Sizes& sizes);

/// What a point's figures take on trust about the network, such as "weights pruned to 2:4".
std::vector<std::string> assumptions_of(const graph::Graph& network, const isa::Hardware& hardware,
                                        Precision precision);

}  // namespace stridesim::studies::sweep
