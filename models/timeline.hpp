#pragma once

#include <algorithm>
#include <vector>

#include "base/integers.hpp"

namespace stridesim::models {

/// The cycles [begin, end).
struct Span {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t cycles() const { return end - begin; }
};

/// The slice or the pad unit's part in a transfer.
struct UnitWork {
  Span
      span;  ///< From the transfer's turn at the unit to its last byte there. Empty if it had none.
  int64_t busy_cycles = 0;
  int64_t delay_cycles = 0;  ///< That the transfer waited for nothing but this unit.

  int64_t stalled_cycles() const { return span.cycles() - busy_cycles; }

  void add(Span more, int64_t busy, int64_t delay) {
    span = {busy_cycles == 0 ? more.begin : span.begin, more.end};
    busy_cycles = std::min(busy_cycles + busy, span.cycles());
    delay_cycles += delay;
  }
};

/// What happened to one instruction. It occupied the cycles [start, end).
struct Record {
  int64_t start = 0;
  int64_t end = 0;
  int64_t busy_cycles = 0;  ///< A compute unit's own time, without SRAM conflicts.
  int64_t line_bytes = 0;   ///< That its requests moved, to or from the cache or the memory.
  int64_t dram_read_bytes = 0;
  int64_t dram_write_bytes = 0;
  int64_t dram_activates = 0;
  int64_t runs = 0;            ///< Of source bytes, as cut for requests.
  int64_t skip_cycles = 0;     ///< In which the fetch logic of a `skip` engine generated them.
  int64_t decoder_cycles = 0;  ///< That its requests waited for nothing but the weight decoder.
  bool overflowed = false;     ///< Storing a finite result as fp16 made it infinite.
  UnitWork slice;
  UnitWork pad;
};

/// A record for each instruction, in program order, in cycles from the program's start.
using Timeline = std::vector<Record>;

}  // namespace stridesim::models
