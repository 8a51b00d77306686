#pragma once

#include <utility>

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
    for (; as_real(bursts_) * burst_cycles_ <= as_real(arrival); ++bursts_) {
      memory_->answer({false, kFirstAddress + bursts_ * kBurstBytes, kBurstBytes},
                      static_cast<int64_t>(as_real(bursts_) * burst_cycles_));
    }
    memory_->take_use();  // Its energy is not the NPU's.
    const int64_t answered = memory_->answer(access, arrival);
    use_.activates += memory_->take_use().activates;
    return answered;
  }

  DramUse take_use() override { return std::exchange(use_, {}); }

 private:
  static constexpr int64_t kBurstBytes = 1024;
  static constexpr int64_t kFirstAddress = int64_t{1} << 40;  // Above those of any program.

  std::unique_ptr<MemoryTiming> memory_;
  double burst_cycles_;
  int64_t bursts_ = 0;
  DramUse use_;
};

}  // namespace stridesim::models
