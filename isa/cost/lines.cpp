#include "isa/cost/lines.hpp"

#include <algorithm>
#include <numeric>

namespace stridesim::isa {
namespace {

/// One axis as it is streamed. The window register holds neighbours, so a dilated axis is streamed
/// in phases, each of which takes every dth pixel and is not dilated.
struct StreamedAxis {
  StreamedAxis(const ConvAxis& axis, int64_t held_taps, bool skips)
      : outputs(axis.outputs), taps(held_taps), step(axis.stride), lead(axis.lead) {
    if (skips && axis.stride > axis.kernel) {
      step = axis.kernel;
    } else if (axis.dilation > 1 && axis.kernel > 1) {
      const int64_t common = std::gcd(axis.stride, axis.dilation);
      step /= common;
      phases = std::min(outputs, axis.dilation / common);
      has_one_phase = axis.dilation == common;
    }
  }

  /// The pieces that the phases fall into, if each has at most so many pixels, or one window.
  int64_t strips(int64_t most_pixels) const {
    if (step >= taps) return phases;  // Without a halo, strips cost nothing.
    const int64_t windows = std::max<int64_t>(most_pixels - taps, 0) / step + 1;
    const int64_t longer = outputs % phases;
    return longer * ceil_div(outputs / phases + 1, windows) +
           (phases - longer) * ceil_div(outputs / phases, windows);
  }

  /// Each window takes a step, but for the first of each strip, which takes its taps.
  int64_t pixels(int64_t strip_count) const {
    return (outputs - strip_count) * step + strip_count * taps +
           phases * std::max<int64_t>(lead, 0);
  }

  int64_t outputs;
  int64_t taps;
  int64_t step;
  int64_t lead;
  int64_t phases = 1;         ///< In this tile.
  bool has_one_phase = true;  ///< In the whole layer.
};

}  // namespace

HeldWindow held_window(const Conv& conv, int64_t most_taps) {
  const auto& [depth, height, width] = conv.axes;
  const int64_t across = ceil_div(width.kernel, most_taps);
  const int64_t held_width = ceil_div(width.kernel, across);
  const int64_t down = ceil_div(height.kernel, most_taps / held_width);
  return {ceil_div(height.kernel, down), held_width, depth.kernel * down * across};
}

LineStream stream_of(const Conv& conv, const HeldWindow& window, int64_t pixel_bytes,
                     bool is_only_pass, const Hardware& hardware) {
  const bool skips = hardware.conv_large_stride == LargeStride::skip;
  const StreamedAxis down(conv.axes[1], window.height, skips);
  const StreamedAxis across(conv.axes[2], window.width, skips);
  const int64_t planes = conv.batch * conv.axes[0].outputs;

  const int64_t column_bytes = (window.height - 1) * pixel_bytes;
  const int64_t line_pixels = column_bytes > 0 ? hardware.conv_line_bytes / column_bytes : kLargest;
  const int64_t strips = across.strips(line_pixels);
  const int64_t row_pixels = across.pixels(strips);

  const bool keeps_rows = is_only_pass && planes == 1 && down.has_one_phase && across.phases == 1 &&
                          row_pixels <= line_pixels;
  const int64_t kept_rows = keeps_rows ? std::clamp<int64_t>(-down.lead, 0, window.height - 1) : 0;
  const int64_t rows = planes * (down.pixels(down.phases) - kept_rows);
  const int64_t window_rows = planes * down.outputs;
  const int64_t row_cycles = ceil_div(row_pixels, hardware.conv_pixels_per_cycle);
  return {.pixels = rows * row_pixels,
          .window_row_cycles = window_rows * row_cycles,
          .other_row_cycles = (rows - window_rows) * row_cycles,
          .buffer_bytes = 2 * rows * row_pixels * column_bytes};
}

int64_t lead_between_tiles(const ConvAxis& axis) {
  return StreamedAxis(axis, axis.kernel, /*skips=*/false).step - axis.kernel;
}

}  // namespace stridesim::isa
