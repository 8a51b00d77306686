#pragma once

#include <vector>

#include "base/window.hpp"
#include "formats/onnx_convs.hpp"

// Writing standard ONNX nodes around a convolution. What to write is the caller's decision.
namespace stridesim::formats {

/// Along one axis, keeps the taps of each window, side by side. The default keeps everything.
struct Selection {
  Window window;
  std::optional<int64_t> length;  ///< Of the axis that it reads, if known.
};

struct Padding {
  int64_t before = 0;
  int64_t after = 0;
};

/// What becomes of one spatial axis, in the order in which it happens.
struct AxisRewrite {
  Padding input_padding;
  Selection input;
  Padding weight_padding;
  Window conv;
  Selection output;
};

struct ConvRewrite {
  ConvSite site;  ///< In the main graph.
  std::vector<AxisRewrite> axes;
};

/// Edits the model in the forms of its own opset, and gives how many nodes that added. Equal
/// nodes are added once. Refuses a rewrite that needs an unknown length or a newer opset.
int64_t rewrite_convs(onnx::ModelProto& model, const std::vector<ConvRewrite>& rewrites);

}  // namespace stridesim::formats
