#include "runner/yardsticks.hpp"

#include <algorithm>

#include "isa/cost/cost.hpp"

namespace stridesim::runner {
namespace {

int64_t array_cycles(const isa::Work& work, const isa::Hardware& hardware) {
  int64_t cycles = 0;
  for (const isa::Product& product : work.products)
    cycles += isa::least_cycles(conv_of(product), hardware);
  return cycles / hardware.system_cores;
}

int64_t vector_cycles(const isa::Work& work, const isa::Hardware& hardware) {
  return ceil_div(work.vector_elements, hardware.vector_lanes * hardware.system_cores);
}

/// Everything passes a cache's port, but what is written may stay there.
int64_t least_memory_cycles(isa::Traffic traffic, const isa::Hardware& hardware) {
  const int64_t port_cycles = cache_cycles(traffic.read_bytes + traffic.write_bytes, hardware);
  traffic.write_bytes = std::max<int64_t>(traffic.write_bytes - hardware.system_cache_bytes, 0);
  return std::max(port_cycles, peak_memory_cycles(traffic, hardware));
}

LowerBound largest_of(int64_t array, int64_t vector, int64_t memory) {
  const int64_t cycles = std::max({array, vector, memory});
  if (cycles == 0) return {};
  return {cycles, cycles == array    ? Limit::array
                  : cycles == vector ? Limit::vector
                                     : Limit::memory};
}

}  // namespace

isa::Conv conv_of(const isa::Product& product) {
  isa::Conv conv{.input_type = product.type,
                 .weight_type = product.type,
                 .batch = product.pixels,
                 .groups = product.groups,
                 .channels = product.channels,
                 .filters = product.filters,
                 .sparsity = product.sparsity};
  conv.axes[1].kernel = product.tap_rows;
  conv.axes[2].kernel = product.row_taps;
  return conv;
}

int64_t peak_memory_cycles(const isa::Traffic& traffic, const isa::Hardware& hardware) {
  const isa::MemoryPace pace = isa::memory_pace(hardware);
  const int64_t bytes = pace.shared ? traffic.read_bytes + traffic.write_bytes
                                    : std::max(traffic.read_bytes, traffic.write_bytes);
  return isa::cycles_at(bytes, pace.bytes_per_cycle);
}

int64_t cache_cycles(int64_t bytes, const isa::Hardware& hardware) {
  return hardware.has_cache() ? isa::cycles_at(bytes, hardware.system_cache_bytes_per_cycle) : 0;
}

int64_t roofline_cycles(const isa::Work& work, const isa::Hardware& hardware) {
  return std::max({array_cycles(work, hardware), vector_cycles(work, hardware),
                   peak_memory_cycles(work.traffic, hardware)});
}

LowerBound lower_bound_of(const isa::Work& work, const isa::Hardware& hardware) {
  return largest_of(array_cycles(work, hardware), vector_cycles(work, hardware),
                    least_memory_cycles(work.compulsory, hardware));
}

LowerBound lower_bound_of(const isa::Program& program, const isa::Hardware& hardware) {
  int64_t array = 0;
  int64_t vector = 0;
  for (const isa::Layer& layer : program.layers) {
    array += array_cycles(layer.work, hardware);
    vector += vector_cycles(layer.work, hardware);
  }
  return largest_of(array, vector, least_memory_cycles(program.traffic, hardware));
}

}  // namespace stridesim::runner
