#include "isa/hardware/hardware.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/error.hpp"

namespace stridesim::isa {

int64_t Hardware::window_bytes() const {
  int64_t bytes = 0;
  for (const ElementType type : conv_types) {
    const int64_t rows = conv_rows * conv_sparse_speedup * std::llround(std::ceil(rate_of(type)));
    bytes = std::max(bytes, std::max(rows, conv_depthwise_macs) * bytes_of(type));
  }
  return bytes;
}

void require_consistent(const Hardware& hardware) {
  if (hardware.clock_mhz > hardware.process_max_mhz) {
    throw Error("",
                fmt::format("clock.mhz is {}, but the process reaches only process.max_mhz={}; "
                            "raise that if your process is faster",
                            hardware.clock_mhz, hardware.process_max_mhz),
                Grounds::hardware("process.max_mhz"));
  }
  if (!hardware.streams_lines()) return;
  if (hardware.conv_line_bytes < hardware.window_bytes()) {
    throw Error("",
                fmt::format("conv.line_bytes is {}, but the line buffers must hold at least one "
                            "window, which takes {} bytes",
                            hardware.conv_line_bytes, hardware.window_bytes()),
                Grounds::hardware("conv.line_bytes"));
  }
  if (!hardware.holds_weights()) {
    throw Error("",
                fmt::format("conv.input=lines feeds an array that holds its weights, so conv.array "
                            "must be dot-product or weight-stationary, not {}",
                            name_of(hardware.conv_array)),
                Grounds::hardware("conv.input"));
  }
}

}  // namespace stridesim::isa
