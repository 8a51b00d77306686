#include "runner/energy.hpp"

#include <numeric>

#include "isa/cost/area.hpp"
#include "isa/cost/prices.hpp"

namespace stridesim::runner {
namespace {

/// The register bits that multipliers and lanes clock for their work.
double clocked_bits(const Counters& counters) {
  double bits = as_real(counters.vector_operations) * isa::kLaneRegisterBits;
  for (const ElementType type : isa::kArrayTypes)
    bits += as_real(counters.*Counters::macs_in(type)) * isa::mac_register_bits(type);
  return bits;
}

}  // namespace

double Energy::total_pj() const { return std::reduce(pj.values.begin(), pj.values.end()); }

Energy estimate_energy(const Counters& counters, const isa::Hardware& hardware) {
  const isa::Prices prices(hardware);
  const isa::Gates gates = isa::gates_of(hardware);
  const auto busy = [&](double cycles, double count) { return cycles * count * prices.gate_pj; };
  const double engine_cycles = as_real(counters.compute_cycles);

  Energy energy;
  energy.pj[Component::array] = busy(engine_cycles, gates.sparse_selectors);
  for (const ElementType type : isa::kArrayTypes)
    energy.pj[Component::array] +=
        as_real(counters.*Counters::macs_in(type)) * isa::mac_pj(type, hardware);
  energy.pj[Component::accumulators] =
      as_real(counters.accumulator_access_bytes) * prices.accumulator_pj_per_byte;
  energy.pj[Component::sram] = as_real(counters.sram_access_bytes) * prices.sram_pj_per_byte;
  energy.pj[Component::vector] = as_real(counters.vector_operations) * prices.vector_pj;
  energy.pj[Component::interconnect] =
      as_real(counters.interconnect_bytes) * prices.interconnect_pj_per_byte;
  energy.pj[Component::cache] =
      as_real(counters.interconnect_bytes + counters.dram_read_bytes + counters.dram_write_bytes) *
      prices.cache_pj_per_byte;
  energy.pj[Component::dram] = as_real(counters.dram_read_bytes) * prices.dram.read_pj_per_byte +
                               as_real(counters.dram_write_bytes) * prices.dram.write_pj_per_byte +
                               as_real(counters.dram_activates) * prices.dram.activate_pj +
                               as_real(counters.cycles) * prices.dram_pj_per_cycle;
  energy.pj[Component::slice] = busy(as_real(counters.slice_busy_cycles), gates.slice);
  energy.pj[Component::pad] = busy(as_real(counters.pad_busy_cycles), gates.pad);
  energy.pj[Component::addresses] = busy(engine_cycles, gates.addresses) +
                                    busy(as_real(counters.skip_busy_cycles), gates.skip_fetch);
  energy.pj[Component::lines] =
      as_real(counters.line_buffer_access_bytes) * prices.line_buffer_pj_per_byte +
      busy(engine_cycles, gates.window);
  energy.pj[Component::decoder] =
      busy(as_real(counters.decoded_bytes) / hardware.weights_decoder_bytes_per_cycle,
           gates.decoder) +
      as_real(counters.dequantized_weights) * prices.vector_pj;
  energy.pj[Component::clock] = clocked_bits(counters) * prices.register_pj +
                                as_real(counters.cycles) * prices.idle_clock_pj_per_cycle;
  energy.pj[Component::leakage] = as_real(counters.cycles) * prices.leakage_pj_per_cycle;
  return energy;
}

}  // namespace stridesim::runner
