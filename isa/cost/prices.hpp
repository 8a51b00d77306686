#pragma once

#include "isa/cost/dram_prices.hpp"
#include "isa/hardware/hardware.hpp"

namespace stridesim::isa {

/// The energy of each kind of event, at process.nm. A run's estimate and the compiler's search use
/// the same prices. docs/estimates.md gives an overview.
struct Prices {
  explicit Prices(const Hardware& hardware);

  double sram_pj_per_byte;
  double accumulator_pj_per_byte;
  double line_buffer_pj_per_byte;
  double cache_pj_per_byte;  ///< Each way is a bank.
  double interconnect_pj_per_byte;
  DramPrices dram;
  double vector_pj;    ///< For one element.
  double gate_pj;      ///< For one gate of a busy unit, in one cycle.
  double register_pj;  ///< What a bit adds in a cycle in which it is clocked for work.

  // These are paid in every cycle of a run.
  double leakage_pj_per_cycle;
  double idle_clock_pj_per_cycle;  ///< What gating does not save.
  double dram_pj_per_cycle;        ///< Standby and refresh.

  double standing_pj_per_cycle() const {
    return leakage_pj_per_cycle + idle_clock_pj_per_cycle + dram_pj_per_cycle;
  }
};

/// The power between runs, when the clock is stopped and the DRAM is in self-refresh.
double idle_watts(const Hardware& hardware);

/// For one product and its addition, at process.nm.
double mac_pj(ElementType type, const Hardware& hardware);

/// The same, with what the multiplier's registers add while it works.
double clocked_mac_pj(ElementType type, const Hardware& hardware);

}  // namespace stridesim::isa
