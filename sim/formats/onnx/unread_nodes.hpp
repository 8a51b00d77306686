#pragma once

#include <string>
#include <vector>

#include "formats/onnx/file.hpp"

namespace stridesim::formats {

/// A node that may be a convolution, for all that is known of its operator.
struct UnreadNode {
  std::string name;
  std::string op;
  bool states_large_stride = false;  ///< Above 1, and above its kernel if it states that.
};

/// Those of the main graph, of every subgraph and of every function.
std::vector<UnreadNode> find_unread_nodes(const onnx::ModelProto& model);

}  // namespace stridesim::formats
