#pragma once

#include "formats/workload.hpp"

namespace stridesim::formats {

inline constexpr int64_t kTfliteLimitBytes = (int64_t{1} << 31) - 2;  ///< A FlatBuffer's own.

/// Reads the bytes of a .tflite file. `origin` names it in messages.
graph::Graph import_tflite(std::string bytes, const std::string& origin,
                           const LoadOptions& options = {});

}  // namespace stridesim::formats
