#include "isa/cost/prices.hpp"

#include <algorithm>
#include <cmath>

#include "isa/cost/area.hpp"
#include "isa/cost/scaling.hpp"

namespace stridesim::isa {
namespace {

/// An access costs as its wires are long, so the table is joined by lines in √capacity.
double bank_pj_per_byte(double bank_bytes, const Hardware& hardware) {
  const double kib = std::max(bank_bytes / 1024, 8.0);
  const auto line = [&](double low_kib, double low_pj, double high_kib, double high_pj) {
    const double along =
        (std::sqrt(kib) - std::sqrt(low_kib)) / (std::sqrt(high_kib) - std::sqrt(low_kib));
    return std::max(0.0, std::lerp(low_pj, high_pj, along));
  };
  constexpr double kAccessBytes = 8;
  const double middle_pj = hardware.energy_sram_32kib_pj;
  return energy_scale(hardware) *
         (kib < 32 ? line(8, hardware.energy_sram_8kib_pj, 32, middle_pj)
                   : line(32, middle_pj, 1024, hardware.energy_sram_1mib_pj)) /
         kAccessBytes;
}

/// An int16 product is four of 8 bits, and a bf16 one has a significand of 8 bits.
double unscaled_mac_pj(ElementType type, const Hardware& hardware) {
  switch (type) {
    case ElementType::fp16: return hardware.energy_fp16_multiply_pj + hardware.energy_fp32_add_pj;
    case ElementType::bf16: return hardware.energy_int8_multiply_pj + hardware.energy_fp32_add_pj;
    case ElementType::fp32: return hardware.energy_fp32_multiply_pj + hardware.energy_fp32_add_pj;
    case ElementType::int16:
      return 4 * hardware.energy_int8_multiply_pj + hardware.energy_int32_add_pj;
    default: return hardware.energy_int8_multiply_pj + hardware.energy_int32_add_pj;
  }
}

double working_register_pj(const Hardware& hardware) {
  return energy_scale(hardware) * hardware.energy_register_pj * hardware.energy_clock_gating;
}

/// The current is taken to be the same at any voltage.
double leakage_watts(const Hardware& hardware) {
  return hardware.energy_leakage_mw_per_mm2 / 1000 * estimate_area_mm2(hardware) *
         voltage_scale(hardware);
}

}  // namespace

Prices::Prices(const Hardware& hardware)
    : sram_pj_per_byte(bank_pj_per_byte(
          as_real(hardware.sram_bytes) / as_real(hardware.sram_banks) * cell_growth(hardware),
          hardware)),
      // Each column of the array has its own bank of the accumulators.
      accumulator_pj_per_byte(bank_pj_per_byte(
          as_real(hardware.conv_accumulator_bytes) / as_real(hardware.conv_cols), hardware)),
      line_buffer_pj_per_byte(bank_pj_per_byte(as_real(hardware.conv_line_bytes), hardware)),
      cache_pj_per_byte(hardware.has_cache()
                            ? bank_pj_per_byte(as_real(hardware.system_cache_bytes) /
                                                   as_real(hardware.system_cache_ways),
                                               hardware)
                            : 0),
      // A byte is clocked into its core's port, and out at the other end.
      interconnect_pj_per_byte(hardware.system_cores > 1 ? 2 * 8 * working_register_pj(hardware)
                                                         : 0),
      dram(dram_prices(hardware)),
      vector_pj(energy_scale(hardware) * hardware.energy_vector_pj),
      gate_pj(energy_scale(hardware) * hardware.energy_gate_pj),
      register_pj(working_register_pj(hardware)),
      leakage_pj_per_cycle(leakage_watts(hardware) * 1e6 / hardware.clock_mhz),
      idle_clock_pj_per_cycle(energy_scale(hardware) * hardware.energy_register_pj *
                              (1 - hardware.energy_clock_gating) * register_bits(hardware)),
      dram_pj_per_cycle((dram.standby_watts + dram.refresh_watts) * 1e6 / hardware.clock_mhz) {}

double idle_watts(const Hardware& hardware) {
  return leakage_watts(hardware) + dram_prices(hardware).self_refresh_watts;
}

double mac_pj(ElementType type, const Hardware& hardware) {
  return energy_scale(hardware) * unscaled_mac_pj(type, hardware);
}

double clocked_mac_pj(ElementType type, const Hardware& hardware) {
  return mac_pj(type, hardware) + mac_register_bits(type) * working_register_pj(hardware);
}

}  // namespace stridesim::isa
