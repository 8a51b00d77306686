#include "isa/cost/stream.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "isa/cost/weights.hpp"

namespace stridesim::isa {

// Mere pitches leave the DMA only when its further descriptors would take longer than the unit.
Walker walker_for(const Movement& movement, const Hardware& hardware) {
  if (movement.native_skip) return Walker::engine;
  const double setup_cycles =
      (movement.descriptors - 1) * static_cast<double>(hardware.dma_descriptor_cycles);
  const bool unit_is_quicker = setup_cycles * hardware.slice_bytes_per_cycle > movement.bytes;
  if (hardware.slice_enabled && (movement.keeps_taps || unit_is_quicker)) return Walker::slice_unit;
  const bool skips = hardware.conv_large_stride == LargeStride::skip;
  return skips && movement.descriptors > 1 ? Walker::engine : Walker::dma;
}

double link_width_bytes(const Hardware& hardware) {
  const auto rate = static_cast<std::uint64_t>(std::ceil(hardware.port_bytes_per_cycle()));
  return static_cast<double>(std::max<std::uint64_t>(std::bit_ceil(rate), hardware.line_bytes()));
}

double gathering_cycles_per_byte(int64_t planes, int64_t row_bytes, const Hardware& hardware) {
  if (planes < 2) return 0;
  const int64_t set = hardware.dma_plane_set;
  const auto stalling_among = [&](int64_t count) {
    return std::max<int64_t>(count - hardware.dma_direct_planes, 0);
  };
  const int64_t stalling = planes / set * stalling_among(set) + stalling_among(planes % set);
  const double word_bytes = as_real(hardware.sram_word_bytes);
  const double stalls =
      (as_real(stalling) * hardware.dma_plane_stall_cycles / word_bytes +
       as_real(ceil_div(planes, set)) * hardware.dma_row_stall_cycles / as_real(row_bytes)) /
      as_real(planes);
  return stalls > 0 ? 1 / word_bytes + stalls : 0;
}

double cycles_per_byte(const Transfer& transfer, const Hardware& hardware) {
  if (transfer.compression > 1)
    return 1 / expanded_bytes_per_cycle(transfer.type, transfer.dequantizes, hardware);
  const std::vector<TransferAxis>& axes = transfer.axes;
  if (transfer.route != Route::load || axes.size() < 3) return 0;
  // Planes show as an outer loop that continues the innermost one in the target.
  const int64_t pixel_bytes = axes.back().count * axes.back().target_pitch;
  const auto width = axes.end() - 2;
  const auto planes = std::find_if(axes.begin(), width, [&](const TransferAxis& axis) {
    return axis.target_pitch == pixel_bytes;
  });
  if (planes == width || pixel_bytes == 0) return 0;
  return gathering_cycles_per_byte(planes->count, width->count * pixel_bytes, hardware);
}

}  // namespace stridesim::isa
