#include "isa/cost/area.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "isa/cost/scaling.hpp"
#include "isa/cost/stream.hpp"
#include "isa/program/instruction.hpp"

namespace stridesim::isa {
namespace {

constexpr double kBitsInByte = 8;

// The DMA, the moves, the engine, the output stage and the vector unit.
constexpr double kSramClients = 5;

// A request's slot holds its SRAM address and its length.
constexpr double kSlotBits = 32 + 16;

// The levels of the DMA whose windows gates.slice and gates.skip_fetch price.
constexpr int64_t kWindowLevels = 5;

// The bits of a counter in the RTL, and of the stride counters that count only to the 72 rows with
// which `line_addresses` is priced.
constexpr int64_t kCountBits = 16;
constexpr int64_t kRowCountBits = 7;

double in_kib(double bytes) { return bytes / 1024; }

/// One multiplier with its adder. That of int8 is the fitted cell, with its share of the registers
/// and wires that the other types use too.
double mac_mm2(ElementType type, const Hardware& hardware) {
  switch (type) {
    case ElementType::fp16: return hardware.area_fp16_multiplier_mm2 + hardware.area_fp32_adder_mm2;
    case ElementType::bf16: return hardware.area_int8_multiplier_mm2 + hardware.area_fp32_adder_mm2;
    case ElementType::fp32: return hardware.area_fp32_multiplier_mm2 + hardware.area_fp32_adder_mm2;
    case ElementType::int16:
      return 4 * hardware.area_int8_multiplier_mm2 + hardware.area_int32_adder_mm2;
    default: return hardware.area_mm2_per_mac;
  }
}

/// Each type has multipliers of its own, and so has the depthwise mode.
double array_mm2(const Hardware& hardware) {
  double mm2 = 0;
  for (const ElementType type : kArrayTypes) {
    double rate = hardware.multiplies(type) ? hardware.rate_of(type) : 0;
    if (type == ElementType::int8) rate = std::max(rate, 1.0);
    mm2 += mac_mm2(type, hardware) * (as_real(hardware.conv_rows * hardware.conv_cols) * rate +
                                      as_real(hardware.conv_depthwise_macs) * std::min(rate, 1.0));
  }
  return mm2;
}

/// Lanes beyond the array's columns share the tables.
double output_stage_mm2(const Hardware& hardware) {
  const double lanes = std::ceil(hardware.output_elements_per_cycle);
  const double tables = hardware.output_table ? std::min(lanes, as_real(hardware.conv_cols)) : 0;
  return lanes * hardware.area_mm2_per_output_lane +
         tables * hardware.area_mm2_per_kib * in_kib(kTableBytes);
}

/// The link has a register as wide as itself, for each direction that it moves at once. It can use
/// no more than a burst a cycle.
double link_bits(const Hardware& hardware) {
  return kBitsInByte * (hardware.memory_shared_channel ? 1 : 2) *
         std::min(hardware.port_bytes_per_cycle(), as_real(hardware.dma_burst_bytes));
}

double port_bits(const Hardware& hardware) {
  return as_real(hardware.sram_banks * hardware.sram_ports * hardware.sram_word_bytes) *
         kBitsInByte;
}

/// A DRAM's controller grows with the bytes that it moves in a clock.
double memory_interface_mm2(const Hardware& hardware) {
  const double link_mm2 =
      link_bits(hardware) * as_real(hardware.gates_flip_flop) * hardware.area_mm2_per_gate;
  if (!hardware.memory_device) return link_mm2;
  constexpr double kPricedBytesPerClock = 16;
  const double bytes_per_clock =
      as_real(hardware.memory_device->line_bytes) / as_real(hardware.memory_device->burst_cycles);
  return link_mm2 + as_real(hardware.memory_channels) * hardware.area_mm2_per_channel *
                        bytes_per_clock / kPricedBytesPerClock;
}

/// Each core's port has a register as wide as the link, and a way to it.
double interconnect_gates(const Hardware& hardware) {
  if (hardware.system_cores == 1) return 0;
  return as_real(hardware.system_cores * (hardware.gates_flip_flop + hardware.gates_multiplexer)) *
         link_bits(hardware);
}

/// Its lines and their tags are SRAM. A read selects its port's bits among the ways.
double cache_mm2(const Hardware& hardware) {
  if (!hardware.has_cache()) return 0;
  constexpr double kTagBytes = 4;
  const double bytes =
      as_real(hardware.system_cache_bytes) * (1 + kTagBytes / as_real(hardware.cache_line_bytes()));
  const double port_bytes = std::min(hardware.system_cache_bytes_per_cycle,
                                     as_real(hardware.system_cores * hardware.dma_burst_bytes));
  const double gates = kBitsInByte * port_bytes *
                       as_real(hardware.gates_flip_flop +
                               (hardware.system_cache_ways - 1) * hardware.gates_multiplexer);
  return hardware.area_mm2_per_kib * in_kib(bytes) + hardware.area_mm2_per_gate * gates;
}

/// Each bit of each port has a register, and a way to each client through the crossbar.
double sram_mm2(const Hardware& hardware) {
  const double gates = port_bits(hardware) * (as_real(hardware.gates_flip_flop) +
                                              kSramClients * as_real(hardware.gates_multiplexer));
  return hardware.area_mm2_per_kib * in_kib(as_real(hardware.sram_bytes)) * cell_growth(hardware) +
         hardware.area_mm2_per_gate * gates;
}

/// The most that the DMA's realigner passes in a cycle: the least of its two sides and a request.
double dma_width_bytes(const Hardware& hardware) {
  return std::min({link_width_bytes(hardware),
                   as_real(hardware.dma_port_words() * hardware.sram_word_bytes),
                   as_real(hardware.dma_burst_bytes)});
}

/// The store channel is priced as a load channel without a FIFO.
double dma_mm2(const Hardware& hardware) {
  const double load_channels = hardware.dma_weight_channel ? 2 : 1;
  const double gates =
      as_real(hardware.gates_dma) +
      as_real(hardware.gates_dma_per_byte) * dma_width_bytes(hardware) +
      as_real((hardware.dma_descriptor_rank - 1) * hardware.gates_dma_level) +
      as_real((hardware.dma_runs_per_cycle - 1) * hardware.gates_run_generator) +
      as_real(hardware.dma_requests_in_flight * hardware.gates_flip_flop) * kSlotBits;
  // An unlimited FIFO holds all that is in flight.
  const double fifo_kib = in_kib(as_real(hardware.dma_fifo_bytes.value_or(
      hardware.dma_requests_in_flight * hardware.dma_burst_bytes)));
  return hardware.area_mm2_per_gate * gates * (load_channels + 1) +
         hardware.area_mm2_per_buffer_kib * fifo_kib * load_channels;
}

/// For each bit of each operand a cycle, one multiplexer less than it has inputs to choose from.
double sparse_selector_gates(const Hardware& hardware) {
  double bits = 0;
  for (const ElementType type : hardware.conv_types)
    bits = std::max(bits, hardware.peak_macs(type) * as_real(bytes_of(type)) * kBitsInByte);
  return bits * as_real((hardware.conv_sparse_speedup - 1) * hardware.gates_multiplexer);
}

/// No unit can use more than the longest request, or than all the SRAM's banks give.
double usable_bytes(double width_bytes, const Hardware& hardware) {
  return std::min(width_bytes, as_real(std::max(hardware.dma_burst_bytes,
                                                hardware.sram_banks * hardware.sram_word_bytes)));
}

/// Windows take a transfer in one descriptor, so they bring the levels that the DMA lacks.
double missing_level_gates(const Hardware& hardware) {
  return as_real(std::max<int64_t>(kWindowLevels - hardware.dma_descriptor_rank, 0) *
                 hardware.gates_dma_level);
}

/// It shares the DMA's realigner, and widens that if it is the wider.
double slice_gates(const Hardware& hardware) {
  const double further_bytes = std::max(
      usable_bytes(hardware.slice_bytes_per_cycle, hardware) - dma_width_bytes(hardware), 0.0);
  return as_real(hardware.gates_slice) + missing_level_gates(hardware) +
         as_real(hardware.gates_slice_per_byte) * further_bytes;
}

double skip_fetch_gates(const Hardware& hardware) {
  return as_real(hardware.gates_skip_fetch) +
         (hardware.slice_enabled ? 0 : missing_level_gates(hardware));
}

int64_t unlimited_address_gates(const Hardware& hardware) {
  const LargeStride stride = hardware.conv_large_stride;
  if (!hardware.streams_lines())
    return stride == LargeStride::none ? hardware.gates_addresses : hardware.gates_native_addresses;
  switch (stride) {
    case LargeStride::dense: return hardware.gates_line_dense_addresses;
    case LargeStride::skip: return hardware.gates_line_skip_addresses;
    default: return hardware.gates_line_addresses;
  }
}

/// The bits of a counter of so many turns.
int64_t count_bits(int64_t turns) {
  return std::min<int64_t>(std::bit_width<std::uint64_t>(std::max<int64_t>(turns - 1, 0)),
                           kCountBits);
}

/// What a loop of at most so many turns saves. A loop of one turn needs no jump either.
int64_t loop_saving(int64_t turns, const Hardware& hardware) {
  return (kCountBits - count_bits(turns)) * hardware.gates_counter_bit +
         (turns > 1 ? 0 : hardware.gates_loop_jump);
}

/// What the limits take out of line_addresses.sv, besides the three loops along the kernel.
int64_t line_address_saving(const Hardware& hardware) {
  const WindowLimits most = hardware.window_limits();
  const bool is_dense = hardware.conv_large_stride == LargeStride::dense;
  const int64_t wait_bits = std::max(std::min(count_bits(most.kernel), kRowCountBits),
                                     is_dense ? count_bits(most.stride) : 0);
  const int64_t spare_wait_bits = (is_dense ? kCountBits : kRowCountBits) - wait_bits;
  int64_t gates = 2 * spare_wait_bits * hardware.gates_counter_bit +
                  2 * loop_saving(most.kernel > 1 ? most.dilation : 1, hardware);
  if (hardware.conv_large_stride == LargeStride::skip)
    gates += 2 * loop_saving(std::min(most.kernel, most.stride - 1), hardware);
  // Without line buffers there are no strips, and no column to count.
  if (most.kernel == 1) gates += loop_saving(1, hardware) + kCountBits * hardware.gates_counter_bit;
  return gates;
}

int64_t address_gates(const Hardware& hardware) {
  const int64_t saving = 3 * loop_saving(hardware.window_limits().kernel, hardware) +
                         (hardware.streams_lines() ? line_address_saving(hardware) : 0);
  return std::max<int64_t>(unlimited_address_gates(hardware) - saving, 0);
}

/// For each byte of the window register. Kernels of at most k shift (k - 1) / k of it, so with
/// k = 1 each bit keeps only the multiplexer that loads it.
double shifter_saving(const Hardware& hardware) {
  if (!hardware.conv_max_kernel) return 0;
  const double most = std::max(as_real(hardware.gates_window_shift_per_byte) -
                                   kBitsInByte * as_real(hardware.gates_multiplexer),
                               0.0);
  if (hardware.conv_max_kernel == 1) return most;
  return std::min(
      as_real(hardware.gates_window_saving_per_byte) / as_real(*hardware.conv_max_kernel), most);
}

double window_gates(const Hardware& hardware) {
  const double pixels = as_real(hardware.conv_pixels_per_cycle);
  const double per_byte = as_real(hardware.gates_window_per_byte) +
                          (pixels - 1) * as_real(hardware.gates_window_shift_per_byte) -
                          pixels * shifter_saving(hardware);
  return as_real(hardware.window_bytes()) * std::max(per_byte, 0.0);
}

/// A kernel of one row keeps no others.
double line_buffer_kib(const Hardware& hardware) {
  return hardware.conv_max_kernel == 1 ? 0 : in_kib(as_real(hardware.conv_line_bytes));
}

}  // namespace

// The types share the array's registers.
double register_bits(const Hardware& hardware) {
  double array_bits = 0;
  for (const ElementType type : hardware.conv_types)
    array_bits = std::max(array_bits, hardware.peak_macs(type) * mac_register_bits(type));
  const double lanes =
      as_real(hardware.vector_lanes) + std::ceil(hardware.output_elements_per_cycle);
  return as_real(hardware.system_cores) *
         (array_bits + lanes * kLaneRegisterBits + port_bits(hardware) + link_bits(hardware));
}

double cell_growth(const Hardware& hardware) {
  return 1 + as_real(hardware.sram_ports - 1) * hardware.area_port_share;
}

Gates gates_of(const Hardware& hardware) {
  Gates gates{
      .pad = as_real(hardware.gates_pad) + as_real(hardware.gates_pad_per_byte) *
                                               usable_bytes(hardware.pad_bytes_per_cycle, hardware),
      .addresses = as_real(address_gates(hardware)),
      .sparse_selectors = sparse_selector_gates(hardware)};
  if (hardware.slice_enabled) gates.slice = slice_gates(hardware);
  if (hardware.conv_large_stride == LargeStride::skip)
    gates.skip_fetch = skip_fetch_gates(hardware);
  if (hardware.streams_lines()) gates.window = window_gates(hardware);
  if (hardware.decodes_weights()) {
    gates.decoder = as_real(hardware.gates_decoder) + as_real(hardware.gates_decoder_per_byte) *
                                                          hardware.weights_decoder_bytes_per_cycle;
  }
  return gates;
}

Area estimate_area(const Hardware& hardware) {
  const Gates gates = gates_of(hardware);
  const double gate_mm2 = hardware.area_mm2_per_gate;
  Area area;
  area[Block::base] = hardware.area_base_mm2;
  area[Block::array] = array_mm2(hardware) + gate_mm2 * gates.sparse_selectors;
  area[Block::accumulators] =
      hardware.area_mm2_per_buffer_kib * in_kib(as_real(hardware.sums_bytes()));
  area[Block::output_stage] = output_stage_mm2(hardware);
  area[Block::vector] = as_real(hardware.vector_lanes) * mac_mm2(ElementType::fp32, hardware);
  area[Block::sram] = sram_mm2(hardware);
  area[Block::dma] = dma_mm2(hardware);
  area[Block::slice] = gate_mm2 * gates.slice;
  area[Block::pad] = gate_mm2 * gates.pad;
  area[Block::addresses] = gate_mm2 * (gates.addresses + gates.skip_fetch);
  if (hardware.streams_lines()) {
    area[Block::lines] =
        hardware.area_mm2_per_buffer_kib * line_buffer_kib(hardware) + gate_mm2 * gates.window;
  }
  area[Block::decoder] = gate_mm2 * gates.decoder + as_real(hardware.weights_dequantizer_lanes) *
                                                        hardware.area_fp16_multiplier_mm2;
  for (double& mm2 : area.values) mm2 *= as_real(hardware.system_cores);
  area[Block::interconnect] = gate_mm2 * interconnect_gates(hardware);
  area[Block::cache] = cache_mm2(hardware);
  area[Block::memory] = memory_interface_mm2(hardware);
  const double scale = area_scale(hardware);
  for (double& mm2 : area.values) mm2 *= scale;
  return area;
}

double estimate_area_mm2(const Hardware& hardware) {
  const Area area = estimate_area(hardware);
  return std::accumulate(area.values.begin(), area.values.end(), 0.0);
}

}  // namespace stridesim::isa
