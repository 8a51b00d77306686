#include "isa/hardware/hardware.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/error.hpp"

namespace stridesim::isa {

namespace {

void require_shared_memory(const Hardware& hardware) {
  // No DRAM sustains its peak.
  constexpr double kMostBackgroundShare = 0.8;
  if (hardware.background_share() > kMostBackgroundShare) {
    throw Error("",
                fmt::format("memory.background_gb_per_s is {}, but may be at most {:.4g}, which is "
                            "{:.0f}% of the memory's peak",
                            hardware.memory_background_gb_per_s,
                            hardware.memory_background_gb_per_s * kMostBackgroundShare /
                                hardware.background_share(),
                            100 * kMostBackgroundShare),
                Grounds::hardware("memory.background_gb_per_s"));
  }
  const int64_t set_bytes = hardware.system_cache_ways * hardware.cache_line_bytes();
  if (hardware.system_cache_bytes % set_bytes == 0) return;
  throw Error(
      "",
      fmt::format("system.cache_bytes is {}, but must be a multiple of the {} bytes of a set",
                  hardware.system_cache_bytes, set_bytes),
      Grounds::hardware("system.cache_bytes"));
}

}  // namespace

int64_t Hardware::window_bytes() const {
  int64_t bytes = 0;
  for (const ElementType type : conv_types) {
    const int64_t rows = conv_rows * conv_sparse_speedup * std::llround(std::ceil(rate_of(type)));
    bytes = std::max(bytes, std::max(rows, conv_depthwise_macs) * bytes_of(type));
  }
  return bytes;
}

double Hardware::background_share() const {
  const double peak_mb_per_s =
      memory_device
          ? as_real(memory_device->clock_mhz * memory_channels * memory_device->line_bytes) /
                as_real(memory_device->burst_cycles)
          : clock_mhz * memory_bytes_per_cycle;
  return 1000 * memory_background_gb_per_s / peak_mb_per_s;
}

void require_consistent(const Hardware& hardware) {
  require_shared_memory(hardware);
  if (hardware.clock_mhz > hardware.process_max_mhz) {
    throw Error("",
                fmt::format("clock.mhz is {}, but the process reaches only process.max_mhz={}; "
                            "raise that if your process is faster",
                            hardware.clock_mhz, hardware.process_max_mhz),
                Grounds::hardware("process.max_mhz"));
  }
  if (hardware.conv_pixel_group > 0 && (!hardware.holds_weights() || hardware.streams_lines())) {
    throw Error("",
                "conv.pixel_group needs conv.input=taps, and an array that holds its weights: "
                "dot-product or weight-stationary",
                Grounds::hardware("conv.pixel_group"));
  }
  if (hardware.conv_pixel_group == 0 && hardware.conv_pixel_group_cycles > 0) {
    throw Error("", "conv.pixel_group_cycles is the time of a group, so it needs conv.pixel_group",
                Grounds::hardware("conv.pixel_group"));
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
