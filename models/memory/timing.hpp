#pragma once

#include <memory>

#include "isa/hardware/hardware.hpp"

namespace stridesim::models {

struct MemoryAccess {
  bool writes = false;
  int64_t address = 0;
  int64_t bytes = 0;
};

/// What some accesses made the DRAM do.
struct DramUse {
  int64_t activates = 0;
  bool is_cached = false;  ///< The DRAM then moved these bytes, and not the lines of the accesses.
  int64_t read_bytes = 0;
  int64_t write_bytes = 0;
};

/// When a memory answers. Each kind of memory is one implementation.
class MemoryTiming {
 public:
  virtual ~MemoryTiming() = default;

  /// Books an access that arrives in cycle `arrival`, and gives the cycle of its answer.
  virtual int64_t answer(const MemoryAccess& access, int64_t arrival) = 0;

  /// Since the last call. A write that is held back opens its row in a later access.
  virtual DramUse take_use() { return {}; }
};

/// The rule that the hardware's `memory` keys and its cache describe.
std::unique_ptr<MemoryTiming> make_memory_timing(const isa::Hardware& hardware);

}  // namespace stridesim::models
