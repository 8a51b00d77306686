#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "graph/graph.hpp"

namespace stridesim::formats {

/// Where an ONNX model says that a tensor's elements are.
struct ExternalData {
  std::string location;  ///< Relative to the model's folder.
  int64_t offset_bytes = 0;
  std::optional<int64_t> length_bytes;
};

/// Checks that the data is there, and reads it when it is first used. Refuses a file outside
/// `folder`, so that a model cannot read the user's other files.
graph::Constant open_external(const ExternalData& data, const std::filesystem::path& folder,
                              ElementType type, const Shape& shape);

}  // namespace stridesim::formats
