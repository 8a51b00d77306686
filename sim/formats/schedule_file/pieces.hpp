#pragma once

#include <functional>
#include <string_view>

#include "base/yaml.hpp"

// The schedule of a network of 100,000 layers is beyond the limits of `parse_yaml`, and its tree
// would take gigabytes. So a long file is parsed some thousands of layers at a time.
namespace stridesim::formats {

/// How a saved file starts each layer. A long file is cut only here.
inline constexpr std::string_view kLayerOpening = "\n  - name:";

/// Calls `read` with the tree of each piece. Each has its own `layers` key, and the line numbers of
/// the whole file. A file of up to 2 MiB is one piece; an alias cannot reach into another piece.
void for_each_schedule_piece(std::string_view text,
                             const std::function<void(const YAML::Node&)>& read);

}  // namespace stridesim::formats
