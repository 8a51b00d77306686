#pragma once

#include <string>
#include <vector>

#include "base/window.hpp"
#include "formats/onnx/file.hpp"

namespace stridesim::formats {

/// A node that may be a convolution, for all that is known of its operator, or a ConvTranspose.
struct UnreadNode {
  std::string name;
  std::string op;
  bool states_large_stride = false;  ///< Above 1, and above its kernel if it states that.
  Window largest;                    ///< The largest kernel, stride and dilation that it states.
};

/// Those of the main graph, of every subgraph and of every function. How a ConvTranspose meets an
/// engine's limits is up to the compiler that takes it, so it counts only if there are `limits`.
std::vector<UnreadNode> find_unread_nodes(const onnx::ModelProto& model,
                                          const WindowLimits& limits);

}  // namespace stridesim::formats
