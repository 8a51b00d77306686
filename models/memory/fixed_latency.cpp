#include "models/memory/fixed_latency.hpp"

namespace stridesim::models {

FixedLatency::FixedLatency(const isa::Hardware& hardware)
    : latency_cycles_(hardware.memory_latency_cycles),
      line_bytes_(hardware.line_bytes()),
      rate_(hardware.memory_bytes_per_cycle),
      is_shared_(hardware.memory_shared_channel) {}

int64_t FixedLatency::answer(const MemoryAccess& access, int64_t arrival) {
  Channel& channel = access.writes && !is_shared_ ? writes_ : reads_;
  const int64_t ready = arrival + latency_cycles_;
  if (ready >= channel.free) channel = {.busy_since = ready};
  channel.bytes += whole_line_bytes(access.address, access.bytes, line_bytes_);
  channel.free = channel.busy_since + rate_.cycles_for(channel.bytes);
  return channel.free;
}

}  // namespace stridesim::models
