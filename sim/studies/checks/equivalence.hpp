#pragma once

#include "graph/graph.hpp"
#include "studies/checks/mismatch.hpp"

namespace stridesim::studies {

/// Two graphs, and the tensors of the same inputs in the order of each.
struct GraphPair {
  const graph::Graph& source;
  const graph::Graph& lowered;
  std::vector<Tensor> source_inputs;
  std::vector<Tensor> lowered_inputs;
};

struct Equivalence {
  std::optional<Mismatch> first_difference;  ///< In the source's order.
  int64_t compared_tensors = 0;
  std::vector<std::string> reused_names;  ///< Of unrelated tensors, which change no output.
  std::vector<Tensor> source_outputs;
};

/// For each output of the source, its position among those of `lowered`: by name, and the rest in
/// order. Refuses different numbers of them, unless all the names are there.
std::vector<std::size_t> matching_outputs(const graph::Graph& source, const graph::Graph& lowered);

/// Runs both on the evaluator, and compares their outputs and the tensors that have one name or one
/// place in both. Quantised integers must be equal, unless `tolerance` replaces Slack::share.
Equivalence check_equivalence(const GraphPair& pair, std::optional<double> tolerance);

}  // namespace stridesim::studies
