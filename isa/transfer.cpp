#include "isa/transfer.hpp"

#include <algorithm>

namespace stridesim::isa {
namespace {

/// Neighbouring windows of one axis that have the same taps inside the source.
struct Segment {
  int64_t first_window = 0;
  int64_t windows = 0;
  int64_t first_tap = 0;
  int64_t taps = 0;
};

std::vector<Segment> segments_of(const TransferAxis& axis) {
  const int64_t extent = (axis.kernel - 1) * axis.dilation + 1;
  const int64_t windows = axis.count / axis.kernel;
  const int64_t end = std::min(windows, ceil_div(axis.size - axis.first, axis.stride));
  const int64_t whole_end =
      std::min(end, floor_div(axis.size - extent - axis.first, axis.stride) + 1);

  std::vector<Segment> segments;
  int64_t window = std::max<int64_t>(0, ceil_div(1 - extent - axis.first, axis.stride));
  while (window < end) {
    const int64_t start = axis.first + window * axis.stride;
    const int64_t first_tap = std::max<int64_t>(0, ceil_div(-start, axis.dilation));
    const int64_t taps =
        std::min(axis.kernel, ceil_div(axis.size - start, axis.dilation)) - first_tap;
    const int64_t alike = taps == axis.kernel ? whole_end - window : 1;
    if (taps > 0) segments.push_back({window, alike, first_tap, taps});
    window += alike;
  }
  return segments;
}

void extend(StridedCopy& copy, const TransferAxis& axis, const Segment& segment) {
  const int64_t start = axis.first + segment.first_window * axis.stride;
  copy.source += (start + segment.first_tap * axis.dilation) * axis.source_pitch;
  copy.target += (segment.first_window * axis.kernel + segment.first_tap) * axis.target_pitch;
  copy.levels.push_back(
      {segment.windows, axis.stride * axis.source_pitch, axis.kernel * axis.target_pitch});
  copy.levels.push_back({segment.taps, axis.dilation * axis.source_pitch, axis.target_pitch});
}

}  // namespace

std::vector<StridedCopy> descriptors(const Transfer& transfer) {
  std::vector<std::vector<Segment>> segments;
  Shape choices;
  for (const TransferAxis& axis : transfer.axes) {
    segments.push_back(segments_of(axis));
    choices.push_back(std::ssize(segments.back()));
  }
  std::vector<StridedCopy> copies;
  if (element_count(choices) == 0) return copies;

  std::vector<int64_t> chosen(choices.size());
  do {
    StridedCopy copy{transfer.source, transfer.target, bytes_of(transfer.type)};
    copy.levels.reserve(2 * chosen.size());
    for (std::size_t axis = 0; axis < chosen.size(); ++axis) {
      extend(copy, transfer.axes[axis], segments[axis][chosen[axis]]);
    }
    // A discard has no target, so its source alone decides which runs are contiguous.
    if (transfer.route == Route::discard) {
      for (Level& level : copy.levels) level.target_pitch = level.source_pitch;
    }
    copies.push_back(simplified(std::move(copy)));
  } while (next_index(chosen, choices));
  return copies;
}

int64_t target_bytes(const Transfer& transfer) {
  int64_t bytes = bytes_of(transfer.type);
  for (const TransferAxis& axis : transfer.axes) bytes = saturating_mul(bytes, axis.count);
  return bytes;
}

int64_t source_bytes(const Transfer& transfer) {
  int64_t bytes = bytes_of(transfer.type);
  for (const TransferAxis& axis : transfer.axes) {
    int64_t inside = 0;
    for (const Segment& segment : segments_of(axis)) inside += segment.windows * segment.taps;
    bytes *= inside;
  }
  return bytes;
}

bool slices(const Transfer& transfer) {
  return std::ranges::any_of(transfer.axes, &TransferAxis::slices);
}

}  // namespace stridesim::isa
