#pragma once

#include "graph/graph.hpp"

namespace stridesim::lowering {

/// ONNX has no StrideSlice, so a model spells one as a Gather for each axis. This turns those back
/// into one StrideSlice, which then costs what a lowering's own does.
void recognise_gathered_windows(graph::Graph& graph);

}  // namespace stridesim::lowering
