#pragma once

#include <optional>

#include "base/tap_parts.hpp"

namespace stridesim::graph {

/// What a lowering makes of one spatial axis of a Conv, in the order in which it happens. Each step
/// does nothing by default. The simulated graph and the ONNX that `lower` writes both follow it.
struct AxisRewrite {
  int64_t tap_spacing = 1;  ///< A filter's taps move this far apart, with zeros between them.
  int64_t zero_taps = 0;    ///< Added to the end of each filter.
  int64_t pad_before = 0;   ///< A Pad node in front of the Conv.
  int64_t pad_after = 0;
  Window slice;  ///< A StrideSlice node, which packs each window's taps side by side.
  Window conv;   ///< The Conv's own window from now on.
  /// Outputs this far apart read only every dth pixel, so each such phase is an undilated Conv.
  int64_t output_phases = 1;
  std::optional<TapParts> parts;  ///< Of the kernel.
  int64_t keep_every = 1;         ///< Only every nth output is kept, from the first.

  bool pads() const { return pad_before > 0 || pad_after > 0; }
  bool slices() const { return slice != Window{}; }
  bool grows_filters() const { return zero_taps > 0 || tap_spacing > 1; }
  bool has_output_phases() const { return output_phases > 1; }
  bool has_parts() const { return parts.has_value(); }
  bool drops_outputs() const { return keep_every > 1; }

  /// The window that the parts are cut from. It has no padding if there are output phases.
  Window phase_window() const {
    if (!has_output_phases()) return conv;
    return {conv.kernel, conv.stride * output_phases / conv.dilation};
  }

  /// That of the first part, which is the largest.
  Window engine_window() const {
    return parts ? parts->window_of(phase_window(), parts->most).window : phase_window();
  }

  bool operator==(const AxisRewrite&) const = default;
};

}  // namespace stridesim::graph
