#pragma once

#include <string>
#include <string_view>

#include "base/integers.hpp"

namespace stridesim {

/// The whole file. Refuses one that is missing, unreadable or longer than `limit_bytes`.
std::string read_file(const std::string& path, int64_t limit_bytes);

/// Replaces the file in one step, making its folder if need be: a reader sees the old content or
/// the new, never a part.
void write_file(const std::string& path, std::string_view content);

/// The file name's ending in lower case, such as ".onnx".
std::string extension_of(const std::string& path);

}  // namespace stridesim
