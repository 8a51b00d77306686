#pragma once

#include "isa/hardware/hardware.hpp"
#include "isa/program/instruction.hpp"

// How pixels stream through the line buffers and the window register of a `lines` engine.
// docs/timing.md gives an overview.
namespace stridesim::isa {

/// The taps that the window register holds: a plane of the kernel, or one of its equal pieces.
struct HeldWindow {
  int64_t height = 1;
  int64_t width = 1;
  int64_t pieces = 1;  ///< That cover the whole kernel, with its depth.

  int64_t taps() const { return height * width; }
};

HeldWindow held_window(const Conv& conv, int64_t most_taps);

/// What one pass streams.
struct LineStream {
  int64_t pixels = 0;
  int64_t window_row_cycles = 0;  ///< For the rows in which windows end, if the array keeps up.
  int64_t other_row_cycles = 0;
  int64_t buffer_bytes = 0;  ///< Read from the line buffers and written to them.
};

/// `pixel_bytes` are those of the pass's channels.
LineStream stream_of(const Conv& conv, const HeldWindow& window, int64_t pixel_bytes,
                     bool is_only_pass, const Hardware& hardware);

/// The `lead` of a tile that goes on where the one before it ended along this axis.
int64_t lead_between_tiles(const ConvAxis& axis);

}  // namespace stridesim::isa
