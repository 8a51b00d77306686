#pragma once

#include <yaml-cpp/yaml.h>

#include <string>
#include <string_view>

#include "base/integers.hpp"

namespace stridesim {

inline constexpr int64_t kYamlLimitBytes = int64_t{16} << 20;

/// Parses one YAML document. Refuses bad syntax and a key given twice, naming the line; the
/// caller adds the file.
YAML::Node parse_yaml(std::string_view text);

/// "line 12", for a message about `node`.
std::string line_of(const YAML::Node& node);

}  // namespace stridesim
