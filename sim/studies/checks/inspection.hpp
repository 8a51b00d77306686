#pragma once

#include "studies/checks/mismatch.hpp"
#include "studies/needs.hpp"
#include "studies/run.hpp"

namespace stridesim::studies {

/// What is to be learnt of a run's tensors, in the process that simulates it.
struct Questions {
  bool layers = false;  ///< Whether each is right, by `check_layers`.
  bool digests = false;
  std::vector<graph::ValueId> samples;  ///< Values of the source whose tensors are wanted.
};

struct Sample {
  std::string layer;
  Tensor tensor;
};

struct Inspection {
  runner::Result result;
  std::optional<Mismatch> bad_layer;
  std::vector<std::uint64_t> digests;  ///< Of each source node's result, as Observed::digest.
  std::vector<Sample> samples;
  bool has_groups = false;
  Needs needs;
  std::vector<int64_t> reordered;  ///< As `reordered_sources`.
};

/// The source nodes whose floats are summed in another order than the source's.
std::vector<int64_t> reordered_sources(const Built& compiled);

/// Simulates in this process. Without inputs, there is only the result. A fault that the data does
/// not explain is an InternalFault.
Inspection inspect(const graph::Graph& source, const Built& compiled, const isa::Hardware& hardware,
                   runner::RunOptions options, const Questions& questions);

/// For passing between processes of one build. Without its figures, the result has only its
/// precision and outputs.
std::string serialise(const Inspection& inspection, bool with_figures = true);
Inspection deserialise_inspection(std::string_view bytes);

/// Makes the constants that a network reads, so that the processes forked from here share them.
void load_constants(const graph::Graph& graph);

}  // namespace stridesim::studies
