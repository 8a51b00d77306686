#include "compiler/emit/memory_map.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "isa/program/program.hpp"

namespace stridesim::compiler {

namespace {

/// Addresses this far apart are in the same bank of a DRAM; 0 without one.
int64_t bank_period_bytes(const isa::Hardware& hardware) {
  if (!hardware.memory_device) return 0;
  const isa::DramDevice& dram = *hardware.memory_device;
  return dram.row_bytes * dram.bank_groups * dram.banks_per_group * hardware.memory_channels;
}

}  // namespace

MemoryMap::MemoryMap(const Outline& outline, const isa::Hardware& hardware) {
  const int64_t alignment = std::max(hardware.dma_burst_bytes, hardware.line_bytes());
  const auto allocate = [&](int64_t size) {
    return std::exchange(bytes, bytes + round_up(size, alignment));
  };
  const int64_t period = bank_period_bytes(hardware);
  for (const Storage& storage : outline.storages) {
    // Two streams that go through the same banks together would keep closing each other's rows.
    // The stores start a quarter behind, so loads that run ahead only get further from them.
    if (storage.in_step_with != kNoStorage && period > 0 && 4 * storage.source_bytes >= period) {
      allocate(period - (bytes - addresses[storage.in_step_with] + period / 4) % period);
    }
    addresses.push_back(allocate(storage.source_bytes));
  }
  // What a lowering adds or enlarges comes after all of that.
  for (std::size_t id = 0; id < addresses.size(); ++id) {
    const Storage& storage = outline.storages[id];
    if (storage.bytes > storage.source_bytes) addresses[id] = allocate(storage.bytes);
  }
  if (bytes > isa::kMemoryLimitBytes) {
    throw Misfit("", fmt::format("the network needs more than the limit of {} GiB of memory",
                                 isa::kMemoryLimitBytes >> 30));
  }
}

}  // namespace stridesim::compiler
