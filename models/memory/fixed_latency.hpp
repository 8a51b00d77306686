#pragma once

#include "isa/cost/cost.hpp"
#include "models/memory/timing.hpp"

namespace stridesim::models {

/// Each access waits a fixed latency, then moves its whole lines over a channel, in turn.
class FixedLatency final : public MemoryTiming {
 public:
  explicit FixedLatency(const isa::Hardware& hardware);

  int64_t answer(const MemoryAccess& access, int64_t arrival) override;

 private:
  /// Counting the bytes of an unbroken spell keeps a fractional rate from gathering rounding.
  struct Channel {
    int64_t busy_since = 0;
    int64_t bytes = 0;
    int64_t free = 0;  ///< Rounded up to a cycle.
  };

  int64_t latency_cycles_;
  int64_t line_bytes_;
  isa::FixedRate rate_;
  bool is_shared_;
  Channel reads_;
  Channel writes_;  ///< Unused when the channel is shared.
};

}  // namespace stridesim::models
