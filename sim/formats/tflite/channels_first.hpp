#pragma once

#include "graph/graph.hpp"

namespace stridesim::formats::tflite {

/// Each Conv of an NHWC network stands between two Transposes. This restates the steps between the
/// Convs in NCHW, so that those cancel, and the passes and the compiler see what they would in
/// ONNX.
void keep_channels_first(graph::Graph& graph);

}  // namespace stridesim::formats::tflite
