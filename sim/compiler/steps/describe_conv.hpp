#pragma once

#include "compiler/steps/conv_problem.hpp"
#include "graph/graph.hpp"
#include "isa/hardware/hardware.hpp"

namespace stridesim::compiler {

/// A Conv node with the Pad and StrideSlice nodes that its loads perform.
struct FusedConv {
  const graph::Node* conv = nullptr;
  const graph::Node* slice = nullptr;
  const graph::Node* pad = nullptr;

  /// The tensor that the loads read.
  graph::ValueId input() const;
};

/// `nodes` are those of the Conv's layer.
FusedConv fuse_loads(const graph::Node& conv, std::span<const graph::Node> nodes);

/// The problem's shape, on a channels-last input and output. The caller adds the other operands.
ConvProblem describe_conv(const graph::Graph& graph, const FusedConv& nodes, const View& input,
                          const View& output, const isa::Hardware& hardware);

/// The ways to fetch a problem's input that differ from each other.
std::vector<schedule::Fetch> fetches_of(const ConvProblem& problem);

/// The problem as its tiles see it under one of those.
ConvProblem with_fetch(ConvProblem problem, schedule::Fetch fetch);

/// [batch][channel][spatial…] as [batch][depth][height][width][channel].
View pixel_view(const View& tensor);

/// With unit axes after the first two, up to three spatial axes.
View with_three_spatial_axes(const View& tensor);

}  // namespace stridesim::compiler
