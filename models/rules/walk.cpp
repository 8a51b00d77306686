#include "models/rules/walk.hpp"

#include <algorithm>
#include <utility>

namespace stridesim::models {
namespace {

using isa::TransferAxis;

/// One past the last source position.
int64_t end_of(const TransferAxis& axis) {
  return axis.first + (axis.count / axis.kernel - 1) * axis.stride +
         (axis.kernel - 1) * axis.dilation + 1;
}

/// Without windows if its taps are evenly spaced, and without positions that it never reaches.
TransferAxis plainest(TransferAxis axis) {
  if (axis.slices() && !axis.keeps_taps()) {
    const bool has_taps = axis.kernel > 1;
    axis.stride = axis.count == 1 ? 1 : has_taps ? axis.dilation : axis.stride;
    axis.kernel = 1;
  }
  if (axis.kernel == 1) axis.dilation = 1;
  axis.size = std::clamp<int64_t>(end_of(axis), 0, axis.size);
  return axis;
}

/// `axis`, whose positions are each `bytes` long and adjacent, in bytes.
TransferAxis in_bytes(const TransferAxis& axis, int64_t bytes) {
  return {.count = axis.count * bytes,
          .source_pitch = 1,
          .target_pitch = 1,
          .first = axis.first * bytes,
          .size = axis.size * bytes,
          .kernel = (axis.slices() ? axis.kernel : axis.count) * bytes,
          .stride = axis.stride * bytes};
}

/// Takes axes into the byte axis for as long as that is one whole window which they continue.
/// It leaves the outermost `kept_axes`.
void lengthen_runs(Walk& walk, std::size_t kept_axes) {
  TransferAxis& run = walk.byte_axis;
  while (walk.outer_axes.size() > kept_axes && run.count == run.kernel && !leaves_source(run)) {
    const TransferAxis& axis = walk.outer_axes.back();
    if (axis.source_pitch != run.count || axis.target_pitch != run.count || axis.dilation > 1)
      return;
    walk.source += run.first;
    run = in_bytes(axis, run.count);
    walk.outer_axes.pop_back();
  }
}

/// Only for a walk that neither slices nor pads.
void swap_sides(Walk& walk) {
  for (TransferAxis& axis : walk.outer_axes) {
    walk.source += axis.first * axis.source_pitch;
    axis = TransferAxis::plain(axis.count, axis.target_pitch, axis.source_pitch);
  }
  std::swap(walk.source, walk.target);
}

}  // namespace

Walk walk_of(const isa::Transfer& transfer, bool joins_rows) {
  Walk walk{transfer.source, transfer.target, {}, in_bytes({}, bytes_of(transfer.type))};
  walk.outer_axes.reserve(transfer.axes.size());
  std::size_t around_row = 0;
  for (TransferAxis axis : transfer.axes) {
    around_row = walk.outer_axes.size();
    // A discard has no target, so its source alone decides which runs are contiguous.
    if (transfer.route == isa::Route::discard) axis.target_pitch = axis.source_pitch;
    if (axis.count == 1 && !leaves_source(axis)) {
      walk.source += axis.first * axis.source_pitch;
    } else {
      walk.outer_axes.push_back(plainest(axis));
    }
  }
  if (transfer.route == isa::Route::store) swap_sides(walk);
  lengthen_runs(walk, joins_rows ? 0 : around_row);
  return walk;
}

bool leaves_source(const TransferAxis& axis) { return axis.first < 0 || end_of(axis) > axis.size; }

}  // namespace stridesim::models
