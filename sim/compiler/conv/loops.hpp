#pragma once

#include "compiler/conv/tile_cost.hpp"
#include "isa/cost/cost.hpp"

// The ways to loop over a Conv's tiles, and an estimate of each one's time.
namespace stridesim::compiler {

/// How long an operand's tiles stay in SRAM.
enum class Hold {
  step,  ///< For one instruction.
  row,   ///< For the inner loop, which the operand does not depend on.
  all,   ///< For both loops.
};

struct Loops {
  bool pixels_outer = true;
  Hold input = Hold::step;
  Hold weights = Hold::step;
  bool overlapped = true;  ///< Double-buffered, or else one slot for everything.
};

/// How an operand is buffered and loaded.
struct Reuse {
  int64_t slots = 0;
  double loads = 0;
  double first_row_loads = 0;  ///< During the first turn of the outer loop.
};

/// Tiles of one size in one order.
struct LoopNest {
  LoopNest(const TileCost& tile_cost, const Loops& order);

  double cycles(int64_t accumulator_slots, const isa::MemoryPace& memory) const;

  const TileCost& cost;
  Loops loops;
  Reuse input;
  Reuse weights;
};

/// No loop nest over such tiles is estimated to take less.
double least_cycles(const TileCost& cost, const isa::MemoryPace& memory);

}  // namespace stridesim::compiler
