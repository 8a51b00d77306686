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
  /// Begins a step, which has `room` between the `tensors` that it reads and writes. It keeps to
  /// the `preferred` part of that if it can.
  void begin_step(Range room, Range preferred, std::vector<Range> tensors);

  /// Places all the step's buffers, slot by slot.
  std::span<TileSlots> place(std::span<const SlotRequest> requests);

  /// What the step's buffers take.
  int64_t bytes() const { return bytes_; }

 private:
  void note_uses();

  LastUses last_uses_;
  int64_t clock_ = 0;
  int64_t step_begun_ = 0;
  int64_t previous_begun_ = 0;
  Range room_;
  Range preferred_;
  std::vector<Range> tensors_;
  std::vector<TileSlots> buffers_;
  int64_t bytes_ = 0;
};

}  // namespace stridesim::compiler
