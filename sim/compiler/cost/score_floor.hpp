#pragma once

#include <algorithm>

#include "compiler/cost/conv_cost.hpp"
#include "compiler/cost/step_cost.hpp"

namespace stridesim::compiler {

/// The operands that keep no tile in SRAM from one instruction to the next.
struct Reloads {
  bool input = false;
  bool weights = false;
};

/// Scores that no plan with some tile can beat. They are far quicker to work out than the score
/// itself, and rule most plans out.
class ScoreFloor {
 public:
  ScoreFloor(const TileCost& tiles, int64_t sum_slots, const Machine& machine);

  /// This one holds for every smaller tile too.
  static double of_pace(const TileCost& tiles, const Machine& machine) {
    return std::max(tiles.bands, 1.0) *
           (std::max(tiles.array.cycles, tiles.output_cycles) +
            charge_for(tiles.instructions(), {}, tiles.unit_pj(machine), machine).penalty);
  }

  double with(Reloads reloads) const { return score(reloads, 0); }

  /// An operand with one slot cannot load its next tile until the engine has finished with this
  /// one.
  double with_one_slot(Reloads reloads) const;

 private:
  double score(Reloads reloads, double wait_cycles) const;

  const TileCost& tiles_;
  const Machine& machine_;
  double busy_cycles_ = 0;
  double head_cycles_ = 0;  ///< Until the first instruction can start.
  double tail_cycles_ = 0;
};

}  // namespace stridesim::compiler
