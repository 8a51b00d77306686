#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "graph/graph.hpp"

// Declared here so that only the files that look inside the messages compile protobuf's headers.
namespace onnx {
class ModelProto;
class TensorProto;
}  // namespace onnx

// ONNX's files as messages, and the tensors stored in them.
namespace stridesim::formats {

/// The size of a file that is to hold one message. Refuses one that cannot.
int64_t onnx_file_bytes(const std::string& path);

/// Refuses a file that was not `parsed`, or that ended early.
void require_whole_model(const std::string& path, const onnx::ModelProto& model, bool parsed);

/// Refuses a file that is not a whole model. External data stays where it is.
std::shared_ptr<onnx::ModelProto> read_onnx_model(const std::string& path);

/// Reads a file of one TensorProto.
Tensor read_onnx_tensor(const std::string& path);

/// Refuses a TensorProto::DataType that tensors cannot hold.
ElementType from_onnx_type(int data_type);

/// A tensor whose size has been checked against its data, which has not been touched.
struct StoredTensor {
  Shape shape;
  ElementType type;
  graph::Constant elements;
};

/// A tensor's raw data, if it is outside the message. It lives as long as the message.
using RawData = std::optional<std::span<const std::byte>>;

/// The elements alias `proto` wherever it holds them packed. External data must lie inside
/// `folder`.
StoredTensor open_tensor(const std::shared_ptr<const onnx::TensorProto>& proto,
                         const std::filesystem::path& folder, const RawData& raw_data = {});

}  // namespace stridesim::formats
