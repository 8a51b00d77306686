#pragma once

#include "isa/hardware/hardware.hpp"

namespace stridesim::isa {

/// The energy of the memory's commands, and the power of its states over all ranks and channels.
/// A memory at a flat price pays only for its bytes.
struct DramPrices {
  double read_pj_per_byte = 0;
  double write_pj_per_byte = 0;
  double activate_pj = 0;  ///< With its precharge.

  double standby_watts = 0;
  double refresh_watts = 0;
  double self_refresh_watts = 0;  ///< Between runs, in place of those two.
};

/// By Micron's method (TN-40-07). docs/estimates.md has the rules.
DramPrices dram_prices(const Hardware& hardware);

}  // namespace stridesim::isa
