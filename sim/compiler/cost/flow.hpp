#pragma once

#include <span>

#include "compiler/cost/timing.hpp"
#include "compiler/cost/transfer_estimate.hpp"

// The time of a loop nest whose operands pass through slots. Groups are outermost, then rows, then
// the output tiles of a row, then the instructions that add up one output tile.
namespace stridesim::compiler {

struct Nest {
  double groups = 1;
  double rows = 1;
  double tiles = 1;         ///< In a row.
  double instructions = 1;  ///< For a tile.
  double pace_cycles = 0;   ///< Of an instruction, with all its operands at hand.
  TransferCost store;       ///< Of an output tile.

  double output_tiles() const { return groups * rows * tiles; }
};

/// The loads of one operand.
struct Feed {
  enum class Follows { rows, tiles, both };

  Follows follows = Follows::both;  ///< The loops along which its tiles differ.
  bool each_instruction = true;     ///< Or it has one tile for all those of an output tile.
  double slots = 1;
  TransferCost cost;  ///< Of one tile.

  /// Its different tiles.
  double tiles(const Nest& nest) const;

  /// How many must be on chip together if none is to be loaded twice.
  double tiles_to_hold(const Nest& nest) const;

  /// The tiles that are loaded, with the repeats.
  double loads(const Nest& nest) const;
};

/// All the feeds take turns in one queue.
Timing timing_of(Nest nest, std::span<const Feed> feeds, const Machine& machine);

/// The same for moves within SRAM, which have a queue to themselves.
Timing timing_of_moves(Nest nest, const Feed& moves);

/// The cycles from one output tile to the next that its store allows, if it holds its slot for
/// `before_cycles` until then. It queues behind the loads, which take `load_share` of the memory.
double store_pace(const TransferCost& store, double before_cycles, double slots, double load_share,
                  const Machine& machine);

}  // namespace stridesim::compiler
