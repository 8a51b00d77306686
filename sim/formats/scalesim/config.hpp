#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "isa/hardware/hardware.hpp"

namespace stridesim::formats {

struct ScalesimConfig {
  isa::Hardware hardware;
  std::vector<std::string> warnings;  ///< What was assumed, and the settings that have no effect.
};

/// Reads the text of a SCALE-Sim .cfg file. Whatever SCALE-Sim does not model is set so that it
/// never limits. The caller adds the file to refusals and warnings.
ScalesimConfig parse_scalesim_config(std::string_view text);

}  // namespace stridesim::formats
