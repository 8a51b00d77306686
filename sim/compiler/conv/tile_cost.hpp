#pragma once

#include "compiler/conv/tile.hpp"

namespace stridesim::compiler {

/// One tile of one operand.
struct OperandCost {
  int64_t bytes = 0;  ///< Of a slot; 0 for an operand that is used where it lies.
  double memory_cycles = 0;
  double unit_cycles = 0;  ///< On the slice and pad units.
};

/// What a tile size costs, whatever the order of the loops.
struct TileCost {
  int64_t group_tiles = 1;
  int64_t pixel_tiles = 1;
  int64_t filter_tiles = 1;
  int64_t reduction_tiles = 1;
  double fullness = 1;  ///< The mean size of a pixel tile, as a share of the largest.

  OperandCost input;
  OperandCost weights;
  OperandCost residual;
  OperandCost output;

  double array_cycles = 0;   ///< For the whole problem.
  double output_cycles = 0;  ///< For the whole problem.

  double output_tiles() const {
    return static_cast<double>(group_tiles * pixel_tiles * filter_tiles);
  }
  double steps() const { return output_tiles() * static_cast<double>(reduction_tiles); }
};

/// The part that the tile's pixels and columns decide, whatever its reduction.
TileCost cost_of_outputs(const ConvProblem& problem, const ConvTile& tile,
                         const isa::Hardware& hardware);

/// Sets reduction_tiles and array_cycles.
void set_reduction_cost(TileCost& cost, const ConvProblem& problem, const ConvTile& tile,
                        const isa::Hardware& hardware);

// The rest, apart so that a search can keep them for other tiles.
OperandCost input_cost(const ConvProblem& problem, const ConvTile& tile,
                       const isa::Hardware& hardware);
OperandCost weights_cost(const ConvProblem& problem, const ConvTile& tile,
                         const isa::Hardware& hardware);

}  // namespace stridesim::compiler
