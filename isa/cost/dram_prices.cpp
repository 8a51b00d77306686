#include "isa/cost/dram_prices.hpp"

#include <algorithm>

namespace stridesim::isa {
namespace {

/// Accelergy's LPDDR4.
constexpr double kFlatPjPerBit = 8;

// A command costs what its measurement draws above standby, and a mW for a ns is a pJ.
DramPrices prices_from_currents(const DramDevice& dram, const DramPower& power, int64_t channels) {
  const auto ns = [&](int64_t cycles) { return as_real(cycles) * 1000 / as_real(dram.clock_mhz); };
  const auto burst_pj_per_byte = [&](double mw, double io_pj_per_bit) {
    return (mw - power.idd3n_mw) * ns(dram.burst_cycles) / as_real(dram.line_bytes) +
           8 * io_pj_per_bit;
  };
  const auto watts = [&](double rank_mw) {
    return rank_mw * as_real(dram.ranks * channels) / 1000;
  };
  // Some datasheets measure IDD3N with every bank open, which can put it above IDD0.
  const double activate_pj = std::max(0.0, (power.idd0_mw - power.idd3n_mw) * ns(dram.tras) +
                                               (power.idd0_mw - power.idd2n_mw) * ns(dram.trp));
  return {.read_pj_per_byte = burst_pj_per_byte(power.idd4r_mw, power.read_io_pj_per_bit),
          .write_pj_per_byte = burst_pj_per_byte(power.idd4w_mw, power.write_io_pj_per_bit),
          .activate_pj = activate_pj,
          .standby_watts = watts(power.idd3n_mw),
          .refresh_watts = watts(power.idd5_mw - power.idd3n_mw) * ns(dram.trfc) / ns(dram.trefi),
          .self_refresh_watts = watts(power.idd6_mw)};
}

}  // namespace

DramPrices dram_prices(const Hardware& hardware) {
  const OptionalDram& dram = hardware.memory_device;
  if (!hardware.energy_dram_pj_per_bit && dram && dram->power)
    return prices_from_currents(*dram, *dram->power, hardware.memory_channels);
  const double pj_per_byte = 8 * hardware.energy_dram_pj_per_bit.value_or(kFlatPjPerBit);
  return {.read_pj_per_byte = pj_per_byte, .write_pj_per_byte = pj_per_byte};
}

}  // namespace stridesim::isa
