#include "compiler/conv/loops.hpp"

#include <algorithm>

namespace stridesim::compiler {
namespace {

// The share of its time that an activity still adds while a longer one hides it. It makes the
// plan with less traffic win among those that the array bounds.
constexpr double kImperfectOverlap = 1.0 / 32;

/// `own` counts the tiles of the loop that the operand depends on, and `other` those of the other.
inline Reuse reuse_of(Hold hold, bool own_is_outer, int64_t own, int64_t other,
                      const TileCost& cost) {
  const int64_t row = cost.reduction_tiles;
  const int64_t distinct = saturating_mul(cost.group_tiles * own, row);
  const int64_t held = hold == Hold::all ? own * row : hold == Hold::row && other > 1 ? row : 1;
  const bool reloaded = hold == Hold::step && !(row == 1 && (own_is_outer || own == 1));
  const double loads = static_cast<double>(distinct) * static_cast<double>(reloaded ? other : 1);
  const int64_t first_row = own_is_outer ? (reloaded ? other : 1) : own;
  return {std::min(distinct, saturating_mul(2, held)), loads,
          static_cast<double>(first_row) * static_cast<double>(row)};
}

/// The cycles of a whole Conv's transfers.
struct Transfers {
  Transfers(const TileCost& cost, double input_loads, double weight_loads) {
    const double full_outputs = cost.output_tiles() * cost.fullness;
    mean_input = cost.input.memory_cycles * cost.fullness;
    prologue = mean_input + cost.weights.memory_cycles;
    residuals = cost.residual.memory_cycles * full_outputs;
    loads = input_loads * mean_input + weight_loads * cost.weights.memory_cycles + residuals;
    stores = cost.output.memory_cycles * full_outputs;
    units = input_loads * cost.input.unit_cycles * cost.fullness;
  }

  double mean_input = 0;  ///< One tile.
  double prologue = 0;    ///< The first input and the first weights.
  double residuals = 0;
  double loads = 0;  ///< Residuals included.
  double stores = 0;
  double units = 0;  ///< On the slice and pad units.
};

/// With one slot for everything, nothing overlaps.
double serial_cycles(const TileCost& cost, const Transfers& transfers, double latency) {
  return cost.array_cycles + cost.output_cycles + transfers.loads + transfers.units +
         transfers.stores + latency * (cost.steps() + cost.output_tiles());
}

/// The busiest resource sets the pace.
double paced(double core, double loads, double stores, const isa::MemoryPace& pace) {
  const double memory = pace.shared ? loads + stores : std::max(loads, stores);
  return std::max(core, memory) + kImperfectOverlap * std::min(core, memory);
}

/// The outer loop's operand is wanted whole by the first output tile of each row. The other tiles
/// of the first row cannot hide its loads, and those of the last row come after all of them.
double held_row_bound(const LoopNest& nest, const Transfers& transfers, double core_cycles) {
  const TileCost& cost = nest.cost;
  const bool pixels_outer = nest.loops.pixels_outer;
  if ((pixels_outer ? nest.loops.input : nest.loops.weights) != Hold::row) return 0;
  const double load_cycles = pixels_outer ? nest.input.loads * transfers.mean_input
                                          : nest.weights.loads * cost.weights.memory_cycles;
  const auto row_tiles = static_cast<double>(pixels_outer ? cost.filter_tiles : cost.pixel_tiles);
  const double tile_cycles = core_cycles / cost.output_tiles();
  const double row_loads = load_cycles * row_tiles / cost.output_tiles();
  return std::max(row_loads + core_cycles - tile_cycles,
                  load_cycles + (row_tiles - 1) * tile_cycles);
}

/// With two slots the array and the output stage move in step, so each waits for short tiles.
double engine_cycles(const TileCost& cost, int64_t accumulator_slots) {
  const double in_turn = accumulator_slots == 1   ? 1
                         : accumulator_slots == 2 ? 1 - cost.fullness
                                                  : 0;
  return std::max(cost.array_cycles + in_turn * cost.output_cycles,
                  cost.output_cycles + in_turn * cost.array_cycles);
}

/// The first tile's loads and the last tile's drain and store are exposed, and so is its product
/// if the loads come last.
double with_both_ends(double middle, bool load_bound, const TileCost& cost,
                      const Transfers& transfers, double latency) {
  const double epilogue = (load_bound ? cost.array_cycles / cost.steps() : 0) +
                          cost.output_cycles / cost.output_tiles() + cost.output.memory_cycles;
  return latency + transfers.prologue + cost.input.unit_cycles + middle + epilogue + latency;
}

}  // namespace

LoopNest::LoopNest(const TileCost& tile_cost, const Loops& order)
    : cost(tile_cost),
      loops(order),
      input(reuse_of(loops.input, loops.pixels_outer, cost.pixel_tiles, cost.filter_tiles, cost)),
      weights(reuse_of(loops.weights, !loops.pixels_outer, cost.filter_tiles, cost.pixel_tiles,
                       cost)) {}

double LoopNest::cycles(int64_t accumulator_slots, const isa::MemoryPace& memory) const {
  const double latency = memory.latency_cycles;
  const Transfers all(cost, input.loads, weights.loads);
  if (!loops.overlapped) return serial_cycles(cost, all, latency);

  const double engine = engine_cycles(cost, accumulator_slots);
  // With two slots, a load's latency is hidden only by the step before it.
  const double round_trips = (all.loads + latency * std::max(input.loads, weights.loads)) / 2;
  const double core = std::max({engine, all.units, round_trips}) + kImperfectOverlap * all.units;

  // Held operands fill during the first row, so it has a pace of its own.
  const int64_t rows =
      cost.group_tiles * (loops.pixels_outer ? cost.pixel_tiles : cost.filter_tiles);
  const double first = 1 / static_cast<double>(rows);
  const double rest = 1 - first;
  const double first_loads = input.first_row_loads * all.mean_input +
                             weights.first_row_loads * cost.weights.memory_cycles +
                             first * all.residuals;
  const double both = paced(first * core, first_loads - all.prologue, first * all.stores, memory) +
                      paced(rest * core, all.loads - first_loads, rest * all.stores, memory);
  const double middle = std::max(both, held_row_bound(*this, all, core) - all.prologue);
  return with_both_ends(middle, all.loads > engine, cost, all, latency);
}

// Each tile is loaded once at best, and rows at one pace take no longer than rows at two.
double least_cycles(const TileCost& cost, const isa::MemoryPace& memory) {
  constexpr double kBelowRounding = 1 - 1e-9;
  const Transfers once(cost, cost.steps() / static_cast<double>(cost.filter_tiles),
                       cost.steps() / static_cast<double>(cost.pixel_tiles));
  const double core = std::max({cost.array_cycles, cost.output_cycles, once.units}) +
                      kImperfectOverlap * once.units;
  const double middle = paced(core, once.loads - once.prologue, once.stores, memory);
  return kBelowRounding *
         std::min(serial_cycles(cost, once, memory.latency_cycles),
                  with_both_ends(middle, /*load_bound=*/false, cost, once, memory.latency_cycles));
}

}  // namespace stridesim::compiler
