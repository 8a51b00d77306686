#pragma once

#include <vector>

#include "base/integers.hpp"

namespace stridesim::models {

/// What happened to one instruction. It occupied the cycles [start, end).
struct Record {
  int64_t start = 0;
  int64_t end = 0;
  int64_t busy_cycles = 0;  ///< A compute unit's own time, without SRAM conflicts.
  int64_t dram_read_bytes = 0;
  int64_t dram_write_bytes = 0;

  /// When each part of a transfer ended; `start` for a unit that took no part.
  int64_t dma_end = 0;
  int64_t slice_end = 0;
  int64_t pad_end = 0;
};

/// A record for each instruction, in program order, in cycles from the program's start.
using Timeline = std::vector<Record>;

}  // namespace stridesim::models
