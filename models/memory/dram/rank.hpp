#pragma once

#include <vector>

#include "isa/hardware/dram_device.hpp"

namespace stridesim::models::dram {

/// A bank serves its lines in the order of booking.
struct Bank {
  int64_t row = -1;
  int64_t open_until = 0;       ///< The refresh that closes the row.
  int64_t access_cycle = 0;     ///< The earliest read or write.
  int64_t precharge_cycle = 0;  ///< The earliest closing of the row.

  bool serves(int64_t wanted_row, int64_t cycle) const {
    return row == wanted_row && cycle < open_until;
  }
};

/// What the banks of a rank share when they open rows: the limits on activates, and refresh.
class Rank {
 public:
  Rank(const isa::DramDevice& device, int64_t index);

  /// Opens `row` in `bank`, which is in `group`, starting no sooner than `cycle`.
  void open(Bank& bank, int64_t group, int64_t row, int64_t cycle);

  /// Drops what cannot affect a row that is opened from `cycle` on.
  void forget_before(int64_t cycle);

 private:
  struct Activate {
    int64_t cycle = 0;
    int64_t group = 0;
  };

  /// When the first refresh that has not ended by `cycle` is due.
  int64_t refresh_due(int64_t cycle) const;

  /// `cycle` if an activate may issue then, or else a later cycle to try.
  int64_t defer(int64_t group, int64_t cycle) const;

  const isa::DramDevice& device_;
  int64_t first_refresh_;
  int64_t refresh_cycles_;           ///< To close the rows, then refresh them.
  int64_t reach_;                    ///< Activates this far apart do not limit each other.
  std::vector<Activate> activates_;  ///< In order of time.
};

}  // namespace stridesim::models::dram
