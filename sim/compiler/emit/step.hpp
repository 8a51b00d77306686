#pragma once

#include "compiler/emit/tile_slots.hpp"
#include "compiler/steps/stream_tile.hpp"

namespace stridesim::compiler {

/// The instructions of one step under its plan, all at once or a region at a time.
class StepEmitter {
 public:
  /// `tiled` is what the plan is for: the placed step, or one of its `regions`.
  StepEmitter(Assembler& assembler, const Work& tiled, const schedule::Plan& plan,
              int64_t regions = 1);

  const std::vector<SlotRequest>& buffers() const { return buffers_; }

  /// Adds a Conv's constant weights to the program, packed for the plan's tiles.
  void add_weights(const Work& work) const;

  /// `work` is the whole step, placed as this region finds it.
  void emit(const Work& work, const Region& region, std::span<TileSlots> slots) const;

 private:
  Assembler& assembler_;
  const schedule::Plan& plan_;
  std::vector<StreamTiling> tilings_;
  std::vector<SlotRequest> buffers_;
};

}  // namespace stridesim::compiler
