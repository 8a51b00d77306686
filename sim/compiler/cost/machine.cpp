#include "compiler/cost/machine.hpp"

#include <algorithm>

#include "isa/cost/cost.hpp"

namespace stridesim::compiler {

Machine::Machine(const isa::Hardware& keys, double energy_weight, int64_t cores)
    : hardware(keys),
      prices(keys),
      word_pj(prices.sram_pj_per_byte * as_real(keys.sram_word_bytes)),
      cycles_per_pj(energy_weight),
      line_bytes(keys.line_bytes()),
      shares_bus(isa::memory_pace(keys).shared),
      latency_cycles(isa::memory_pace(keys).latency_cycles),
      cycles_per_byte(1 / isa::memory_pace(keys).bytes_per_cycle),
      fill_cycles(as_real(keys.sram_bytes) * cycles_per_byte),
      link_line_cycles(static_cast<double>(line_bytes) / keys.memory_bytes_per_cycle),
      port_line_cycles(static_cast<double>(line_bytes) / keys.port_bytes_per_cycle()),
      contention(as_real(cores) / (1 - keys.background_share())) {
  cycles_per_byte *= contention;
  fill_cycles *= contention;
  if (keys.has_cache()) {
    latency_cycles += as_real(keys.system_cache_latency_cycles);
    cache_line_cycles = as_real(cores * line_bytes) / keys.system_cache_bytes_per_cycle;
  }
  if (shares_bus) {
    // Loads are under way only to slots, and not to those that a unit is reading.
    const int64_t queued_bytes =
        std::min(keys.dma_requests_in_flight * keys.dma_burst_bytes, keys.sram_bytes / 2);
    queue_cycles = as_real(queued_bytes) * cycles_per_byte / 2;
  }
  if (!keys.memory_device) return;
  const isa::DramDevice& dram = *keys.memory_device;
  const auto cycles = [&](int64_t dram_cycles) {
    return static_cast<double>(dram_cycles) * keys.clock_mhz / static_cast<double>(dram.clock_mhz);
  };
  refresh_cycles = cycles(dram.trp + dram.trfc + dram.trcd);
  refresh_share = std::min(0.5, refresh_cycles / cycles(dram.trefi));
  const double per_line =
      static_cast<double>(line_bytes) / static_cast<double>(dram.line_bytes) / (1 - refresh_share);

  const bool groups_take_turns =
      keys.memory_address_map == isa::AddressMap::bankgroup_low && dram.bank_groups > 1;
  same_group_line_cycles = per_line * cycles(std::max(dram.burst_cycles, dram.tccd_l));
  line_cycles = groups_take_turns ? per_line * cycles(dram.burst_cycles) : same_group_line_cycles;
  activate_cycles = cycles(std::max(dram.trrd_s, dram.tfaw / 4));
  row_miss_cycles = cycles(dram.trp + dram.trcd);
  turn_share = cycles(dram.cl + dram.trtrs + dram.twtr_s) /
               cycles(dram.write_buffer_lines * dram.burst_cycles);

  const int64_t groups = groups_take_turns ? dram.bank_groups : 1;
  group_period_bytes = groups * dram.line_bytes;
  row_bytes = groups * dram.row_bytes;
  banks_in_turn = as_real(groups * keys.memory_channels);
}

}  // namespace stridesim::compiler
