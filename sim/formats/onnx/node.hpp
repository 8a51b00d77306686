#pragma once

#include "formats/onnx/file.hpp"
#include "graph/network.hpp"

namespace onnx {
class NodeProto;
}  // namespace onnx

// ONNX's nodes as operator calls.
namespace stridesim::formats {

/// The version of the standard operators.
int64_t opset_of(const onnx::ModelProto& model);

/// The call without its attributes. An operator of another domain is spelled "domain.Op".
graph::OperatorCall bare_call_of(const onnx::NodeProto& node);

/// `node` is part of `model`, whose external data is in `folder`.
graph::OperatorCall call_of(const std::shared_ptr<const onnx::ModelProto>& model,
                            const onnx::NodeProto& node, const std::filesystem::path& folder);

}  // namespace stridesim::formats
