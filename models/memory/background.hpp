#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "models/memory/timing.hpp"

namespace stridesim::models {

/// The rest of the chip: a generator that reads bursts from consecutive addresses at a steady rate,
/// on the same memory. Before each access it books the bursts that are due, which takes no events.
class BackgroundTraffic final : public MemoryTiming {
 public:
  /// The rate is in the cycles of `memory`.
  BackgroundTraffic(double bytes_per_cycle, std::unique_ptr<MemoryTiming> memory)
      : memory_(std::move(memory)), burst_cycles_(kBurstBytes / bytes_per_cycle) {}

  int64_t answer(const MemoryAccess& access, int64_t arrival) override {
    for (;; ++bursts_) {
      int64_t& slot_free = answers_[bursts_ % kBurstsInFlight];
      const int64_t cycle =
          std::max(static_cast<int64_t>(as_real(bursts_) * burst_cycles_), slot_free);
      if (cycle > arrival) break;
      slot_free =
          memory_->answer({false, kFirstAddress + bursts_ * kBurstBytes, kBurstBytes}, cycle);
    }
    memory_->take_use();  // Its energy is not the NPU's.
    const int64_t answered = memory_->answer(access, arrival);
    use_.activates += memory_->take_use().activates;
    return answered;
  }

  DramUse take_use() override { return std::exchange(use_, {}); }

 private:
  static constexpr int64_t kBurstBytes = 1024;
  // It falls behind a rate that the memory cannot sustain, and so never starves the NPU.
  static constexpr int64_t kBurstsInFlight = 1024;
  static constexpr int64_t kFirstAddress = int64_t{1} << 40;  // Above those of any program.

  std::unique_ptr<MemoryTiming> memory_;
  double burst_cycles_;
  int64_t bursts_ = 0;
  std::vector<int64_t> answers_ = std::vector<int64_t>(kBurstsInFlight);
  DramUse use_;
};

}  // namespace stridesim::models
