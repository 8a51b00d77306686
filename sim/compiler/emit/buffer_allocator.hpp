#pragma once

#include "compiler/emit/last_uses.hpp"
#include "compiler/emit/tile_slots.hpp"
#include "compiler/steps/buffers.hpp"

namespace stridesim::compiler {

/// Gives each step's slots their addresses. Any choice is correct, because waits are derived from
/// addresses afterwards. The slots that are needed first get the SRAM that is free soonest, so a
/// step's loads start while earlier steps still compute.
class BufferAllocator {
 public:
  /// Begins a step, which has `room` between the `tensors` that it reads and writes.
  void begin_step(Range room, std::vector<Range> tensors);

  /// Places all the step's buffers, which are in the order of their first use. The first can be
  /// most of the SRAM, so its slots are placed one by one.
  std::span<TileSlots> place(std::span<const SlotRequest> requests);

  /// What the step's buffers take.
  int64_t bytes() const { return bytes_; }

 private:
  void note_uses();
  void add_buffer(std::span<const Range> places, const SlotRequest& request);

  LastUses last_uses_;
  int64_t clock_ = 0;
  Range room_;
  std::vector<Range> tensors_;
  std::vector<TileSlots> buffers_;
  int64_t bytes_ = 0;
};

}  // namespace stridesim::compiler
