#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "formats/onnx/file.hpp"
#include "graph/network.hpp"

// Finding a model's convolutions, whether or not the rest of it can be simulated.
namespace stridesim::formats {

/// Empty if even the rank is unknown.
using PartialShape = std::vector<std::optional<int64_t>>;

/// Where a kind of convolution takes its operands. The data is always first.
struct ConvOperands {
  int weights = 1;
  std::optional<int> data_zero_point;
  std::optional<int> weight_zero_point;
  std::optional<int> residual;  ///< Added to the result.
};

/// None unless `op` is Conv, ConvInteger, QLinearConv or onnxruntime's FusedConv.
std::optional<ConvOperands> conv_operands(std::string_view op);

struct ConvSite {
  graph::OperatorCall call;
  std::optional<int> node;  ///< Its place in the main graph; none in a subgraph or function.
  PartialShape input;
  PartialShape weights;
  bool has_channel_zero_points = false;  ///< The weights may have more than one zero point.
  bool has_residual = false;

  /// "node 'conv1' (Conv)", for messages.
  std::string describe() const { return "node '" + printable(call.name) + "' (" + call.op + ")"; }
};

/// Sizes come from shape inference and, where that stops, from what the file declares. A size
/// that depends on a dynamic one is unknown.
std::vector<ConvSite> find_convs(const std::shared_ptr<const onnx::ModelProto>& model,
                                 const std::string& path);

}  // namespace stridesim::formats
