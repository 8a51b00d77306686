#pragma once

#include "compiler/cost/array_cost.hpp"
#include "compiler/cost/overlap.hpp"
#include "compiler/cost/transfer_estimate.hpp"
#include "compiler/steps/conv_tile.hpp"

// What the tiles of a Conv cost, whatever the order of their loops. The parts are apart so that a
// search can keep them for other tiles.
namespace stridesim::compiler {

/// Which tiles of an input on chip are moved. A tile that needs no padding or slicing is not.
struct MovedTiles {
  double rows = 1;           ///< The share of the rows of tiles in which all are.
  double in_other_rows = 1;  ///< The share of the tiles in each other row.

  double share() const { return rows + (1 - rows) * in_other_rows; }
};

/// One tile of one operand, on average.
struct OperandCost {
  int64_t bytes = 0;  ///< Of a slot; 0 for an operand that is used where it lies.
  TransferCost transfer;
  double move_cycles = 0;  ///< Instead, if it is on chip but must be padded or sliced.
  double words = 0;        ///< At the SRAM's ports, for that transfer or move.
  MovedTiles moved;
};

struct TileCost {
  double group_tiles = 1;
  double pixel_tiles = 1;
  double filter_tiles = 1;
  double reduction_tiles = 1;
  double last_channels_share = 1;  ///< The last piece of the channels, as a share of the others.
  double fullness = 1;             ///< The mean size of an output tile, as a share of the largest.
  double tiles_across = 1;         ///< Of the pixel tiles, side by side.
  FirstNeed need;

  OperandCost input;
  OperandCost weights;
  OperandCost lists;
  OperandCost residual;
  OperandCost output;
  int64_t table_bytes = 0;

  // For all the tiles.
  ArrayCost array;
  double output_cycles = 0;
  double output_words = 0;
  double arithmetic_pj = 0;

  // Under conv.wait_for_input the above are for one band, whose input is staged first.
  double bands = 0;
  OperandCost band;

  double output_tiles() const { return group_tiles * pixel_tiles * filter_tiles; }
  double instructions() const { return output_tiles() * reduction_tiles; }

  /// Of the engine and the output stage.
  double unit_pj(const Machine& machine) const {
    return arithmetic_pj + array.pj + output_words * machine.word_pj;
  }
};

/// All of it. `problem` has the plan's fetch.
TileCost tile_cost(const ConvProblem& problem, const ConvPlan& plan, const Machine& machine);

/// Sets the members that the bands decide.
void set_band_cost(TileCost& cost, const ConvProblem& problem, const PerPixelAxis<int64_t>& band,
                   const Machine& machine);

/// Sets the members that the tile's pixels and columns decide, whatever its reduction.
void set_output_cost(TileCost& cost, const ConvProblem& problem, const ConvTile& tile,
                     const Machine& machine);

OperandCost input_cost(const ConvProblem& problem, const ConvTile& tile, const Machine& machine);
OperandCost weights_cost(const ConvProblem& problem, const ConvTile& tile, const Machine& machine);
Expansion expansion_of(const ConvProblem& problem, const isa::Hardware& hardware);
OperandCost lists_cost(const ConvProblem& problem, const ConvTile& tile, const Machine& machine);

double reduction_tiles(const ConvProblem& problem, const ReductionTile& tile);
double last_channels_share(const ConvProblem& problem, const ReductionTile& tile);

}  // namespace stridesim::compiler
