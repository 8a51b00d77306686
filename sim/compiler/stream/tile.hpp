#pragma once

#include <functional>
#include <vector>

#include "compiler/assembler.hpp"

// Steps that touch each element about once gain nothing from reuse. Their tiles only need to make
// long runs, and to be small enough that loads, work and stores overlap.
namespace stridesim::compiler {

/// Some outputs, and some taps of their windows.
struct StreamTile {
  Shape outputs;
  Shape taps;
};

struct StreamShape {
  Shape outputs;
  Shape kernel;                   ///< All ones for a step without windows.
  std::vector<AxisOrder> orders;  ///< The operands' layouts, first the one that windows slide on.

  /// The SRAM that the step's buffers take with this tile.
  std::function<int64_t(const StreamTile&)> buffer_bytes;
};

/// Taps are a contiguous part of the window in row-major order. Unless they are all of it, the
/// tile has one output along every axis that has a window.
StreamTile choose_stream_tile(const StreamShape& shape, Assembler& assembler);

}  // namespace stridesim::compiler
