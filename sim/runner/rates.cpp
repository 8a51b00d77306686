#include "runner/rates.hpp"

#include "isa/cost/prices.hpp"
#include "runner/energy.hpp"

namespace stridesim::runner {

Rates rates_of(const Counters& counters, const isa::Hardware& hardware) {
  if (counters.cycles == 0) return {.idle_watts = isa::idle_watts(hardware)};
  const double fps = hardware.clock_mhz * 1e6 / as_real(counters.cycles);
  const double watts = estimate_energy(counters, hardware).total_pj() / 1e12 * fps;
  const double tops = 2 * as_real(counters.useful_macs) / 1e12 * fps;
  return {
      .time_ms = as_real(counters.cycles) / hardware.clock_mhz / 1e3,
      .fps = fps,
      .watts = watts,
      .idle_watts = isa::idle_watts(hardware),
      .tops = tops,
      .tops_per_watt = watts > 0 ? tops / watts : 0,
      .dram_gb_per_s = as_real(counters.dram_read_bytes + counters.dram_write_bytes) / 1e9 * fps};
}

}  // namespace stridesim::runner
