#include "models/memory/fixed_latency.hpp"

#include "isa/cost/cost.hpp"
#include "models/rules/request_stream.hpp"

namespace stridesim::models {

int64_t FixedLatency::answer(const MemoryAccess& access, int64_t arrival) {
  Channel& channel = access.writes && !hardware_.memory_shared_channel ? writes_ : reads_;
  const int64_t ready = arrival + hardware_.memory_latency_cycles;
  if (ready >= channel.free) channel = {.busy_since = ready};
  channel.bytes += whole_line_bytes(access.address, access.bytes, hardware_.line_bytes());
  channel.free =
      channel.busy_since + isa::cycles_at(channel.bytes, hardware_.memory_bytes_per_cycle);
  return channel.free;
}

}  // namespace stridesim::models
