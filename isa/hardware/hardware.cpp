#include "isa/hardware/hardware.hpp"

#include <fmt/core.h>

#include "base/error.hpp"

namespace stridesim::isa {

void require_consistent(const Hardware& hardware) {
  if (hardware.streams_lines() && !hardware.holds_weights()) {
    throw Error("",
                fmt::format("conv.input=lines feeds an array that holds its weights, so conv.array "
                            "must be dot-product or weight-stationary, not {}",
                            name_of(hardware.conv_array)),
                Grounds::hardware("conv.input"));
  }
}

}  // namespace stridesim::isa
