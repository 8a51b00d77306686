#pragma once

#include "base/element.hpp"

namespace stridesim::graph {

/// The type that a TensorProto.DataType stands for. Refuses one that tensors cannot hold.
ElementType from_onnx_type(int64_t code);
int to_onnx_type(ElementType type);

}  // namespace stridesim::graph
