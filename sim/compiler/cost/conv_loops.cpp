#include "compiler/cost/conv_loops.hpp"

#include <array>

#include "compiler/cost/flow.hpp"

namespace stridesim::compiler {
namespace {

using schedule::Outer;
using schedule::Slots;

/// An output tile passes the array, the output stage and the store, each as its slots allow.
double output_tile_cycles(const TileCost& tiles, const Slots& slots, const Machine& machine) {
  const double array = tiles.array_cycles / tiles.output_tiles();
  const double drain = tiles.output_cycles / tiles.output_tiles();
  // With two slots the array and the output stage move in step, so each waits for short tiles.
  const double in_turn = slots.sums == 1 ? 1 : slots.sums == 2 ? 1 - tiles.fullness : 0;
  double cycles = std::max(array + in_turn * drain, drain + in_turn * array);
  if (tiles.output.bytes > 0) {
    const double store = tiles.output.transfer.cycles;
    const double slot_cycles = drain + store + machine.latency_cycles;
    cycles = std::max({cycles, store, slot_cycles / static_cast<double>(slots.output)});
  }
  return cycles;
}

Nest nest_of(const TileCost& tiles, Outer outer, const Slots& slots, const Machine& machine) {
  const bool pixels_outer = outer == Outer::pixels;
  return {.groups = tiles.group_tiles,
          .rows = pixels_outer ? tiles.pixel_tiles : tiles.filter_tiles,
          .tiles = pixels_outer ? tiles.filter_tiles : tiles.pixel_tiles,
          .instructions = tiles.reduction_tiles,
          .pace_cycles = output_tile_cycles(tiles, slots, machine) / tiles.reduction_tiles,
          .store = machine.shares_bus ? tiles.output.transfer : TransferCost{},
          .latency_cycles = machine.latency_cycles};
}

enum FeedIndex { kWeightsFeed, kListsFeed, kInputFeed, kResidualFeed };
using Feeds = std::array<Feed, 4>;

Feeds feeds_of(const TileCost& tiles, Outer outer, const Slots& slots) {
  using Follows = Feed::Follows;
  const Follows pixels = outer == Outer::pixels ? Follows::rows : Follows::tiles;
  const Follows filters = outer == Outer::pixels ? Follows::tiles : Follows::rows;
  return {{{filters, true, static_cast<double>(slots.weights), tiles.weights.transfer},
           {filters, false, static_cast<double>(slots.lists), tiles.lists.transfer},
           {pixels, true, static_cast<double>(slots.input), tiles.input.transfer},
           {Follows::both, false, static_cast<double>(slots.residual), tiles.residual.transfer}}};
}

/// An input that is on chip has a queue of its own, for the moves that pad or slice it.
void add_moves(StepCost& cost, Nest nest, Feed input, double move_cycles) {
  nest.store = {};
  nest.latency_cycles = 0;
  input.cost = {.cycles = move_cycles};
  const Timing moves = timing_of(nest, {&input, 1});
  cost.timing.unit_to_unit = std::max(cost.timing.unit_to_unit, moves.unit_to_unit);
  cost.after_input_cycles = moves.memory_to_unit;
  cost.first_input_cycles = move_cycles;
}

/// Each band's input is staged when the band before has finished, and its tiles start after that.
void add_bands(StepCost& cost, const TileCost& tiles, const Machine& machine) {
  const TransferCost& load = tiles.band.transfer;
  const double wait = load.cycles > 0 ? load.cycles + machine.latency_cycles : tiles.band.move_cycles;
  const Timing stage{wait, wait, load.cycles, load.cycles};
  cost.timing = stage.then(cost.timing).repeated(tiles.bands);
  cost.effort = (cost.effort + effort_of(1, load.requests, load.bus_cycles)) * tiles.bands;
  cost.first_share = cost.last_share = 1;
  cost.busy_bytes += tiles.band.bytes;
  cost.unloaded_bytes += tiles.band.bytes;
}

int64_t bytes_in_use(const Feed& feed, int64_t tile_bytes, const Nest& nest) {
  const double held = feed.tiles_to_hold(nest);
  return tile_bytes * (feed.slots >= held ? std::max<int64_t>(static_cast<int64_t>(held), 1) : 1);
}

}  // namespace

int64_t buffer_bytes(const TileCost& tiles, const Slots& slots) {
  const std::array<SlotRequest, 6> requests{{{tiles.weights.bytes, slots.weights},
                                             {tiles.lists.bytes, slots.lists},
                                             {tiles.input.bytes, slots.input},
                                             {tiles.residual.bytes, slots.residual},
                                             {tiles.output.bytes, slots.output},
                                             {tiles.band.bytes, 1}}};
  return total_bytes(requests);
}

StepCost conv_step_cost(const TileCost& tiles, Outer outer, const Slots& slots,
                        const Machine& machine) {
  const Nest nest = nest_of(tiles, outer, slots, machine);
  const Feeds feeds = feeds_of(tiles, outer, slots);
  const bool stores = tiles.output.bytes > 0;
  const bool loads_input = tiles.input.transfer.cycles > 0;
  const double filter_passes = outer == Outer::pixels ? 1 : tiles.filter_tiles;
  const double passes = tiles.group_tiles * filter_passes;
  const double drain = tiles.output_cycles / tiles.output_tiles();
  const double array = tiles.array_cycles / tiles.output_tiles();

  StepCost cost{
      .timing = timing_of(nest, feeds),
      // The pace of the last tile already has the longer of its product and its drain.
      .tail_cycles = (slots.sums > 1 ? std::min(drain, array) : 0) +
                     (stores ? tiles.output.transfer.cycles + machine.latency_cycles : 0),
      .stores = stores,
      .loads_input = loads_input,
      .before_input_cycles = tiles.weights.transfer.cycles,
      .first_input_cycles = loads_input ? tiles.input.transfer.cycles + machine.latency_cycles : 0,
      .first_share = tiles.first_share,
      .last_share = 1 - (1 - 1 / tiles.pixel_tiles) / passes,
      .passes = passes,
      .parts = tiles.pixel_tiles,
      .unloaded_bytes = tiles.output.bytes * slots.output + tiles.residual.bytes * slots.residual +
                        (loads_input ? 0 : tiles.input.bytes * slots.input),
      .busy_bytes = bytes_in_use(feeds[kWeightsFeed], tiles.weights.bytes, nest) +
                    bytes_in_use(feeds[kInputFeed], tiles.input.bytes, nest) +
                    tiles.residual.bytes + tiles.output.bytes};
  cost.load_cycles_per_byte =
      (tiles.weights.transfer.cycles + tiles.input.transfer.cycles) /
      static_cast<double>(tiles.weights.bytes + (loads_input ? tiles.input.bytes : 0));

  TransferCost traffic = tiles.output.transfer * nest.output_tiles();
  for (const Feed& feed : feeds) traffic = traffic + feed.cost * feed.loads(nest);
  cost.effort = effort_of(tiles.instructions(), traffic.requests, traffic.bus_cycles);

  if (tiles.input.move_cycles > 0) add_moves(cost, nest, feeds[kInputFeed], tiles.input.move_cycles);
  if (tiles.bands > 0) add_bands(cost, tiles, machine);
  return cost;
}

}  // namespace stridesim::compiler
