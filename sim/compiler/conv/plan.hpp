#pragma once

#include <limits>

#include "compiler/conv/tile.hpp"
#include "compiler/tile_slots.hpp"

namespace stridesim::compiler {

/// The loop nest. Groups are always outermost, and the reduction innermost, so that sums never
/// leave the accumulators. An operand with enough slots is loaded once, and otherwise again.
struct ConvPlan {
  enum Buffer { kWeights, kBias, kScales, kZeroPoints, kInput, kResidual, kOutput, kBufferCount };
  using Buffers = std::array<SlotRequest, kBufferCount>;
  static constexpr double kNever = std::numeric_limits<double>::infinity();

  ConvTile tile;
  bool pixels_outer = true;  ///< Or filters.
  Buffers buffers{};
  int64_t accumulator_slots = 1;
  double instructions = 0;  ///< At least.
  double cycles = kNever;   ///< Estimated.

  bool fits() const { return cycles < kNever; }
};

struct PlanSearch {
  ConvPlan best;  ///< Of the plans whose buffers fit, the one with the least estimated cycles.

  // If none fits, what the smallest tiles need; kLargest for a limit that was never reached.
  int64_t least_sram_bytes = kLargest;
  int64_t least_accumulator_bytes = kLargest;
};

PlanSearch search_plans(const ConvProblem& problem, int64_t sram_bytes,
                        const isa::Hardware& hardware);

}  // namespace stridesim::compiler
