#pragma once

#include <map>

#include "formats/onnx/file.hpp"

namespace stridesim::formats {

/// A model whose initializers' raw data was left in the file. Parsing it into the message would
/// cost more than simulating the network's timing does.
struct OpenModel {
  std::shared_ptr<const onnx::ModelProto> message;
  std::map<const onnx::TensorProto*, StoredBytes> raw_data;
};

/// Refuses a file that is not a whole model.
OpenModel open_onnx_model(const std::string& path);

}  // namespace stridesim::formats
