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

/// The canonical path of a file of external data. Refuses one that is missing or outside `folder`.
std::filesystem::path locate_external(const std::string& location,
                                      const std::filesystem::path& folder);

/// Checks that the data is there, and reads it when it is first used. Refuses a file outside
/// `folder`, so that a model cannot read the user's other files.
graph::Constant open_external(const ExternalData& data, const std::filesystem::path& folder,
                              ElementType type, const Shape& shape);

}  // namespace stridesim::formats
