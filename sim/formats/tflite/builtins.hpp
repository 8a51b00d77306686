#pragma once

#include <functional>

#include "formats/tflite/call.hpp"

namespace stridesim::formats::tflite {

/// Writes a call in primitives, and gives its first output.
using Build = std::function<ValueId(const Call&)>;

/// An ONNX operator on the same inputs, as they are stored.
inline Build same_as(std::string_view op) {
  return [=](const Call& call) { return call.onnx(op, call.context().all_inputs()); };
}

/// By the names in TensorFlow Lite's schema.
using Builtins = std::map<std::string_view, Build>;

Builtins product_builtins();
Builtins arithmetic_builtins();
Builtins pooling_builtins();
Builtins layout_builtins();
Builtins recurrent_builtins();

std::string builtin_name(int64_t code);

/// Null for one that is not supported.
const Build* find_builtin(std::string_view name);

}  // namespace stridesim::formats::tflite
