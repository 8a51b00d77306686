#pragma once

#include "graph/graph.hpp"
#include "runner/simulated_tensors.hpp"

namespace stridesim::studies {

/// The values of a source graph as one run on the hardware computed them. Those that a pass folded
/// away, such as a Conv's result before its Relu, never exist there.
class Observed {
 public:
  Observed(const graph::Graph& source, const graph::Graph& lowered,
           const runner::SimulatedTensors& tensors)
      : source_(source), lowered_(lowered), tensors_(tensors) {}

  const graph::Graph& source() const { return source_; }
  const graph::Graph& lowered() const { return lowered_; }

  bool has(graph::ValueId id) const;

  /// In its type on the hardware, and the model's layout.
  Tensor read(graph::ValueId id) const {
    const graph::ValueId holder = holder_of(id);
    return tensors_.read(holder).reshaped(lowered_.values[holder].shape);
  }

  /// For a value of which the run made only every nth position: `others`, with those in their
  /// places.
  std::optional<Tensor> read_over(graph::ValueId id, const Tensor& others) const;

  /// Equal for two runs only if the tensor is, or 0 if there is none. Equal tensors in different
  /// layouts can have different digests.
  std::uint64_t digest(graph::ValueId id) const;

  /// The name of the simulated layer that computes it; empty for an input.
  std::string layer_of(graph::ValueId id) const;

 private:
  graph::ValueId holder_of(graph::ValueId id) const;

  const graph::Graph& source_;
  const graph::Graph& lowered_;
  const runner::SimulatedTensors& tensors_;
};

/// A value's first name in its file; empty for a step inside an operator.
std::string tensor_name(const graph::Graph& graph, graph::ValueId id);

}  // namespace stridesim::studies
