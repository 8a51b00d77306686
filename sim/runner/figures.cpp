#include "runner/figures.hpp"

#include <algorithm>

#include "isa/cost/cost.hpp"
#include "runner/yardsticks.hpp"

namespace stridesim::runner {
namespace {

/// At the rate that the rest of the chip leaves of the memory, or at that of the cache.
int64_t traffic_cycles(const Counters& counters, const isa::Hardware& hardware) {
  const int64_t alone =
      peak_memory_cycles({counters.dram_read_bytes, counters.dram_write_bytes}, hardware);
  return std::max(isa::cycles_at(alone, 1 - hardware.background_share()),
                  cache_cycles(counters.interconnect_bytes, hardware));
}

}  // namespace

Bottleneck bottleneck(const Counters& counters, const isa::Hardware& hardware) {
  if (counters.cycles == 0) return Bottleneck::none;
  const auto& causes = counters.cycle_causes;
  PerEnum<Bottleneck, int64_t> cycles;
  cycles[Bottleneck::array] = causes[Cause::compute] + causes[Cause::array_underuse];
  // Traffic that overlaps compute causes no wait, yet it sets the pace if it takes longer.
  cycles[Bottleneck::memory] =
      std::max(causes[Cause::input_wait] + causes[Cause::weight_wait] + causes[Cause::store_wait],
               traffic_cycles(counters, hardware));
  cycles[Bottleneck::decoder] = std::max(
      causes[Cause::decoder],
      (isa::cycles_at(counters.decoded_bytes, hardware.weights_decoder_bytes_per_cycle) +
       counters.dequantized_weights / std::max<int64_t>(hardware.weights_dequantizer_lanes, 1)) /
          hardware.system_cores);
  cycles[Bottleneck::sram] = causes[Cause::sram_conflict];
  cycles[Bottleneck::output_stage] = causes[Cause::output_stage];
  cycles[Bottleneck::vector] = causes[Cause::vector];
  cycles[Bottleneck::slice] = causes[Cause::slice];
  cycles[Bottleneck::pad] = causes[Cause::pad];
  cycles[Bottleneck::copy] = causes[Cause::copy];
  cycles[Bottleneck::other_cores] = causes[Cause::other_cores];
  return std::ranges::max(all_of<Bottleneck>(), {}, [&](Bottleneck part) { return cycles[part]; });
}

double peak_macs_per_cycle(const Counters& counters, const isa::Hardware& hardware) {
  const double cores = as_real(hardware.system_cores);
  if (counters.executed_macs() == 0) return cores * hardware.peak_macs(hardware.conv_types.front());
  double full_cycles = 0;
  for (const ElementType type : isa::kArrayTypes) {
    const double depthwise = counters.depthwise_macs > 0 ? hardware.peak_depthwise_macs(type) : 0;
    full_cycles +=
        as_real(counters.*Counters::macs_in(type)) / std::max(hardware.peak_macs(type), depthwise);
  }
  return cores * as_real(counters.executed_macs()) / full_cycles;
}

double utilization(const Counters& counters, const isa::Hardware& hardware) {
  // A layer's engine may start within the cycles of the layer before.
  const int64_t cycles =
      std::max(counters.cycles, ceil_div(counters.compute_cycles, hardware.system_cores));
  if (cycles == 0) return 0;
  const double macs_per_cycle = as_real(counters.useful_macs) / as_real(cycles);
  // A rate such as 0.1 has no exact form, so a full array can come out a rounding error above 1.
  return std::min(1.0, macs_per_cycle / peak_macs_per_cycle(counters, hardware));
}

// 1 / (lowered · area · (1 − share)) = 1 / (native · area), whatever the area is.
double break_even_area_share(int64_t lowered_cycles, int64_t native_cycles) {
  return lowered_cycles == 0 ? 0 : 1 - as_real(native_cycles) / as_real(lowered_cycles);
}

}  // namespace stridesim::runner
