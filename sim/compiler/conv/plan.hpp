#pragma once

#include "compiler/conv/tile.hpp"
#include "compiler/tile_slots.hpp"

namespace stridesim::compiler {

/// The loop nest. Groups are always outermost, and the reduction innermost, so that sums never
/// leave the accumulators. An operand with enough slots is loaded once, and otherwise again.
struct ConvPlan {
  enum Buffer { kWeights, kBias, kScales, kZeroPoints, kInput, kResidual, kOutput, kBufferCount };

  ConvTile tile;
  bool pixels_outer = true;  ///< Or filters.
  std::array<SlotRequest, kBufferCount> buffers{};
  int64_t accumulator_slots = 1;
  double instructions = 0;  ///< At least.
  double cycles = 0;        ///< Estimated.
};

/// The plan with the least estimated cycles whose buffers fit `sram_bytes`.
ConvPlan plan_conv(const ConvProblem& problem, int64_t sram_bytes, const isa::Hardware& hardware);

}  // namespace stridesim::compiler
