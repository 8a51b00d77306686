#pragma once

#include "models/memory/timing.hpp"

namespace stridesim::models {

/// Each access waits a fixed latency, then moves its whole lines over a channel, in turn.
class FixedLatency final : public MemoryTiming {
 public:
  explicit FixedLatency(isa::Hardware hardware) : hardware_(std::move(hardware)) {}

  int64_t answer(const MemoryAccess& access, int64_t arrival) override;

 private:
  /// Counting the bytes of an unbroken spell keeps a fractional rate from gathering rounding.
  struct Channel {
    int64_t busy_since = 0;
    int64_t bytes = 0;
    int64_t free = 0;  ///< Rounded up to a cycle.
  };

  isa::Hardware hardware_;
  Channel reads_;
  Channel writes_;  ///< Unused when the channel is shared.
};

}  // namespace stridesim::models
