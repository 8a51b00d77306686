#include "models/memory/timing.hpp"

#include "models/memory/fixed_latency.hpp"

namespace stridesim::models {

std::unique_ptr<MemoryTiming> make_memory_timing(const isa::Hardware& hardware) {
  return std::make_unique<FixedLatency>(hardware);
}

}  // namespace stridesim::models
