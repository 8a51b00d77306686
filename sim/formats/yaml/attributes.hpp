#pragma once

#include "formats/yaml/fields.hpp"
#include "graph/network.hpp"

// From a layer's keys to ONNX's attributes.
namespace stridesim::formats {

using Attributes = std::map<std::string, graph::Attribute>;

inline constexpr auto kWindowKeys = spelled("kernel", "stride", "dilation", "pad", "auto_pad");

/// What a layer's kWindowKeys say about a window over `axes` spatial axes.
Attributes window_attributes(const Field& layer, int64_t axes);

/// A number, a list of numbers or text, typed by how it is written.
graph::Attribute literal(const Field& field);

}  // namespace stridesim::formats
