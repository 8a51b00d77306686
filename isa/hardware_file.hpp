#pragma once

#include <string>

#include "isa/hardware.hpp"

namespace stridesim::isa {

/// Reads a shipped description by name, or a YAML file, following `extends`.
Hardware load_hardware(const std::string& name_or_path);

}  // namespace stridesim::isa
