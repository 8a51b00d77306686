#pragma once

#include <functional>
#include <string>

#include "isa/hardware.hpp"

namespace stridesim::isa {

/// Reads a shipped description by name, a YAML file, following `extends`, or a SCALE-Sim .cfg file.
/// `warn` hears of the settings in a .cfg that have no effect.
Hardware load_hardware(const std::string& name_or_path,
                       const std::function<void(const std::string&)>& warn = {});

}  // namespace stridesim::isa
