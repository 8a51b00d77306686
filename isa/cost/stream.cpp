#include "isa/cost/stream.hpp"

#include <algorithm>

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

// Planes show as an outer loop that continues the innermost one in the target.
bool interleaves_slowly(const Transfer& transfer, const Hardware& hardware) {
  const std::vector<TransferAxis>& axes = transfer.axes;
  if (transfer.route != Route::load || axes.size() < 3) return false;
  return std::any_of(axes.begin(), axes.end() - 2, [&](const TransferAxis& axis) {
    return axis.target_pitch == axes.back().count * axes.back().target_pitch &&
           axis.count > hardware.dma_interleave_planes;
  });
}

}  // namespace stridesim::isa
