#pragma once

#include "isa/hardware/hardware.hpp"

namespace stridesim::compiler {

/// The hardware, with the times of its memory in the NPU's cycles.
struct Machine {
  explicit Machine(const isa::Hardware& keys);

  const isa::Hardware& hardware;
  int64_t line_bytes = 0;
  bool shares_bus = true;     ///< Between reads and writes.
  double latency_cycles = 0;  ///< Of one line from an open row.
  double link_line_cycles = 0;

  // For one channel of a DRAM, with its refreshes spread evenly. All are 0 without one.
  double line_cycles = 0;
  double same_group_line_cycles = 0;  ///< When the line before was in the same bank group.
  double activate_cycles = 0;         ///< From opening one row to opening another.
  double row_miss_cycles = 0;         ///< To close a row and open another in its bank.
  double turn_cycles = 0;             ///< From reading to writing and back, for each line written.
  double refresh_cycles = 0;          ///< The length of one.
  double refresh_share = 0;           ///< Of the time.

  int64_t group_period_bytes = 0;  ///< Addresses this far apart are in the same bank group.
  int64_t row_bytes = 0;           ///< Consecutive bytes in the rows that are open together.
};

}  // namespace stridesim::compiler
