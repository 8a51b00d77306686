#pragma once

#include <algorithm>

#include "isa/cost/prices.hpp"

namespace stridesim::compiler {

/// One of so many working `cores`, with its prices, and the times of its memory in the NPU's
/// cycles.
struct Machine {
  explicit Machine(const isa::Hardware& keys, double energy_weight = 0, int64_t cores = 1);

  const isa::Hardware& hardware;
  isa::Prices prices;
  double word_pj = 0;        ///< Of the SRAM.
  double cycles_per_pj = 0;  ///< The time that a plan may give up to save energy.

  int64_t line_bytes = 0;
  bool shares_bus = true;      ///< Between reads and writes.
  double latency_cycles = 0;   ///< Of one line from an open row.
  double cycles_per_byte = 0;  ///< Of an unhindered stream.
  double fill_cycles = 0;      ///< For it to fill the SRAM.
  double link_line_cycles = 0;
  double port_line_cycles = 0;
  double contention = 1;         ///< How much longer the memory takes for serving others too.
  double cache_line_cycles = 0;  ///< With every core asking. It is 0 without a cache.
  double queue_cycles =
      0;  ///< The mean wait behind a load channel with all its requests in flight.

  // For one channel of a DRAM, with its refreshes spread evenly. All are 0 without one.
  double line_cycles = 0;
  double same_group_line_cycles = 0;  ///< When the line before was in the same bank group.
  double activate_cycles = 0;         ///< From opening one row to opening another.
  double row_miss_cycles = 0;         ///< To close a row and open another in its bank.
  double turn_share = 0;  ///< What turning the bus around adds to writes that alternate with reads.
  double refresh_cycles = 0;  ///< The length of one.
  double refresh_share = 0;   ///< Of the time.

  /// What a pipeline loses to refreshes, as a share of its time, if its slots bridge only so long.
  double stall_share(double slack_cycles) const {
    const double bridged = std::max(slack_cycles, 0.0);
    return bridged >= refresh_cycles ? 0 : refresh_share * (1 - bridged / refresh_cycles);
  }

  int64_t group_period_bytes = 0;  ///< Addresses this far apart are in the same bank group.
  int64_t row_bytes = 0;           ///< Consecutive bytes in the rows that are open together.
  double banks_in_turn = 0;        ///< Those rows, over all the channels.
};

}  // namespace stridesim::compiler
