#include "graph/onnx_types.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace stridesim::graph {
namespace {

/// By code. Those that tensors can hold are spelled as ElementType is.
constexpr auto kOnnxTypes =
    spelled("undefined", "fp32", "uint8", "int8", "uint16", "int16", "int32", "int64", "string",
            "bool", "fp16", "fp64", "uint32", "uint64", "complex64", "complex128", "bf16",
            "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4", "int4",
            "float4e2m1", "float8e8m0", "uint2", "int2");

}  // namespace

ElementType from_onnx_type(int64_t code) {
  const bool is_known = code >= 0 && code < std::ssize(kOnnxTypes);
  const std::string name = is_known ? std::string(kOnnxTypes[code]) : std::to_string(code);
  if (std::ranges::count(kNames<ElementType>, name) > 0) return parse_name<ElementType>(name);
  throw Error("", fmt::format("its element type {} is not supported; use one of {}", name,
                              joined(kNames<ElementType>, ", ")));
}

int to_onnx_type(ElementType type) {
  return static_cast<int>(std::ranges::find(kOnnxTypes, name_of(type)) - kOnnxTypes.begin());
}

}  // namespace stridesim::graph
