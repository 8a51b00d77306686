#pragma once

#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>

#include "formats/onnx/file.hpp"

namespace stridesim::formats {

/// A model whose initializers' raw data was left in the file. Parsing it into the message would
/// cost more than simulating the network's timing does.
struct MappedModel {
  std::shared_ptr<const onnx::ModelProto> message;  ///< Keeps the file mapped.
  std::map<const onnx::TensorProto*, std::span<const std::byte>> raw_data;
};

/// Refuses a file that is not a whole model.
MappedModel map_onnx_model(const std::string& path);

/// The files that hold a model's external data.
std::set<std::string> external_files(const std::string& path);

}  // namespace stridesim::formats
