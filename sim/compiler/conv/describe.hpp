#pragma once

#include "compiler/conv/problem.hpp"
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

/// The problem's shape, on a channels-last input and output. The caller adds the other operands.
ConvProblem describe_conv(const graph::Graph& graph, const FusedConv& nodes, const View& input,
                          const View& output, const isa::Hardware& hardware);

/// [batch][channel][spatial…] as [batch][depth][height][width][channel].
View pixel_view(const View& tensor);

/// With unit axes after the first two, up to three spatial axes.
View with_three_spatial_axes(const View& tensor);

}  // namespace stridesim::compiler
