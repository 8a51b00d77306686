#pragma once

#include <utility>
#include <vector>

#include "models/memory/dram/controller.hpp"
#include "models/memory/timing.hpp"

namespace stridesim::models::dram {

/// The channels of `memory.device`, with nothing in front of them. Cycles are the DRAM's own.
class Dram final : public MemoryTiming {
 public:
  explicit Dram(const isa::Hardware& hardware);
  Dram(const Dram&) = delete;
  Dram& operator=(const Dram&) = delete;

  int64_t answer(const MemoryAccess& access, int64_t arrival) override;
  DramUse take_use() override { return {std::exchange(activates_, 0)}; }

 private:
  isa::DramDevice device_;
  int line_bits_;
  int64_t stripe_lines_;  ///< Consecutive lines on one channel.
  int64_t activates_ = 0;
  std::vector<Controller> channels_;
};

}  // namespace stridesim::models::dram
