#pragma once

#include <vector>

#include "formats/onnx/convs.hpp"
#include "graph/axis_rewrite.hpp"

// Writing standard ONNX nodes around a convolution. What to write is the caller's decision.
namespace stridesim::formats {

struct ConvRewrite {
  ConvSite site;  ///< In the main graph.
  std::vector<graph::AxisRewrite> axes;
  PartialShape lengths;  ///< Of the input's spatial axes.
};

/// Edits the model in the forms of its own opset, and gives how many nodes that added. Equal
/// nodes are added once. Refuses a rewrite that needs an unknown length or a newer opset.
int64_t rewrite_convs(onnx::ModelProto& model, const std::vector<ConvRewrite>& rewrites);

}  // namespace stridesim::formats
