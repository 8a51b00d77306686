#pragma once

#include "formats/onnx/file.hpp"

namespace stridesim::formats {

/// A graph that no pass has changed, in standard operators. Quantised steps take the QDQ form, so
/// those in fixed point round otherwise. Refuses a node that it has no operators for.
std::shared_ptr<onnx::ModelProto> export_onnx(const graph::Graph& graph);

}  // namespace stridesim::formats
