#include "compiler/emit/memory_map.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "isa/program/program.hpp"

namespace stridesim::compiler {

MemoryMap::MemoryMap(const Outline& outline, const isa::Hardware& hardware) {
  const int64_t alignment = std::max(hardware.dma_burst_bytes, hardware.line_bytes());
  const auto allocate = [&](int64_t size) {
    return std::exchange(bytes, bytes + round_up(size, alignment));
  };
  for (const Storage& storage : outline.storages) addresses.push_back(allocate(storage.source_bytes));
  // What a lowering adds or enlarges comes after all of that.
  for (std::size_t id = 0; id < addresses.size(); ++id) {
    const Storage& storage = outline.storages[id];
    if (storage.bytes > storage.source_bytes) addresses[id] = allocate(storage.bytes);
  }
  if (bytes > isa::kMemoryLimitBytes) {
    throw Error("", fmt::format("the network needs more than the limit of {} GiB of memory",
                                isa::kMemoryLimitBytes >> 30));
  }
}

}  // namespace stridesim::compiler
