#include "compiler/cost/conv_loops.hpp"

#include <array>
#include <cmath>
#include <utility>

#include "compiler/cost/flow.hpp"

namespace stridesim::compiler {
namespace {

using schedule::Outer;
using schedule::Slots;

enum FeedIndex { kWeightsFeed, kListsFeed, kInputFeed, kResidualFeed };
using Feeds = std::array<Feed, 4>;

/// The time of a load that finds all its lines in the cache.
double hit_cycles(const OperandCost& operand, const Machine& machine) {
  const isa::Hardware& hardware = machine.hardware;
  const double requests = operand.transfer.requests;
  const double lines = std::max(requests, as_real(operand.bytes) / as_real(machine.line_bytes));
  return std::max({lines * machine.cache_line_cycles, requests,
                   requests * as_real(hardware.system_cache_latency_cycles) /
                       as_real(hardware.dma_requests_in_flight)});
}

/// For the weights or the input. A tile that is loaded again may still be in the cache.
Feed operand_feed(Feed::Follows follows, int64_t slots, const OperandCost& operand,
                  const Nest& nest, const Machine& machine) {
  const Feed kept{follows, true, as_real(slots), operand.transfer};
  Feed feed = kept;
  if (!machine.hardware.sram_keeps_tiles) feed.follows = Feed::Follows::both;
  const auto cache_bytes = as_real(machine.hardware.system_cache_bytes);
  if (cache_bytes == 0 || kept.tiles_to_hold(nest) * as_real(operand.bytes) > cache_bytes)
    return feed;
  const double repeats = 1 - kept.tiles(nest) / feed.loads(nest);
  for (double* cycles : {&feed.cost.cycles, &feed.cost.bus_cycles})
    *cycles = std::lerp(*cycles, std::min(*cycles, hit_cycles(operand, machine)), repeats);
  return feed;
}

Feeds feeds_of(const TileCost& tiles, const Nest& nest, Outer outer, const Slots& slots,
               const Machine& machine) {
  using Follows = Feed::Follows;
  const Follows pixels = outer == Outer::pixels ? Follows::rows : Follows::tiles;
  const Follows filters = outer == Outer::pixels ? Follows::tiles : Follows::rows;
  return {{operand_feed(filters, slots.weights, tiles.weights, nest, machine),
           {filters, false, static_cast<double>(slots.lists), tiles.lists.transfer},
           operand_feed(pixels, slots.input, tiles.input, nest, machine),
           {Follows::both, false, static_cast<double>(slots.residual), tiles.residual.transfer}}};
}

/// The input tiles that are loaded or moved, with the repeats.
double input_fetches(const TileCost& tiles, const Nest& nest, const Feeds& feeds) {
  return feeds[kInputFeed].loads(nest) * tiles.input.moved.share();
}

double port_cycles(const TileCost& tiles, const Nest& nest, const Feeds& feeds,
                   const isa::Hardware& hardware) {
  const double input_loads = input_fetches(tiles, nest, feeds);
  const double words = tiles.array.words + tiles.output_words + input_loads * tiles.input.words +
                       feeds[kWeightsFeed].loads(nest) * tiles.weights.words +
                       nest.output_tiles() * (tiles.residual.words + tiles.output.words);
  return words / as_real(hardware.sram_banks * hardware.sram_ports);
}

/// The engine's time for all the tiles. The DMA and the moves come first at the SRAM's ports.
double engine_cycles(const TileCost& tiles, const Nest& nest, const Feeds& feeds,
                     const isa::Hardware& hardware) {
  const auto ports = static_cast<double>(hardware.sram_banks * hardware.sram_ports);
  const double input_loads = input_fetches(tiles, nest, feeds);
  double cycles = tiles.array.cycles;
  if (tiles.input.move_cycles > 0) {
    const double ports_left = ports - tiles.input.words / tiles.input.move_cycles;
    const double speed = std::clamp(ports_left * cycles / tiles.array.words, 0.0, 1.0);
    cycles += (1 - speed) * std::min(cycles, input_loads * tiles.input.move_cycles);
  }
  return cycles;
}

/// With two slots, the input of an output tile's first instruction is fetched during the last
/// instruction of the tile before. If that one is short, the engine waits.
double short_tile_stall_cycles(const TileCost& tiles, const Nest& nest, const Feed& input,
                               const Machine& machine) {
  const bool streams = input.slots < input.tiles_to_hold(nest) || input.tiles_to_hold(nest) == 0;
  if (tiles.last_channels_share == 1 || input.slots != 2 || !streams) return 0;
  const double fetch = tiles.input.move_cycles > 0
                           ? tiles.input.move_cycles * tiles.input.moved.share()
                           : tiles.input.transfer.cycles + machine.latency_cycles;
  const double mean = tiles.array.cycles / tiles.instructions();
  const double mean_share = (1 + tiles.last_channels_share) / 2;
  const double hidden = std::max(mean * tiles.last_channels_share / mean_share, fetch - mean);
  return std::max(0.0, std::min(fetch / mean_share, mean) - hidden) * tiles.output_tiles();
}

/// An engine that waits for whole filters takes all their parts as if they were one instruction.
void join_parts(Nest& nest, Feed& weights) {
  weights.cost = weights.cost * nest.instructions;
  weights.slots /= std::exchange(nest.instructions, 1);
}

/// The engine comes before the output stage at the SRAM's ports. This is the share of its speed
/// that the output stage loses while the engine runs.
double starved_share(const TileCost& tiles, const isa::Hardware& hardware) {
  const auto ports = static_cast<double>(hardware.sram_banks * hardware.sram_ports);
  const double ports_left = ports - tiles.array.words / tiles.array.cycles;
  return std::clamp(1 - ports_left * tiles.output_cycles / tiles.output_words, 0.0, 1.0);
}

bool overlaps_drains(const Slots& slots, const isa::Hardware& hardware) {
  return slots.sums > 1 && !hardware.output_blocks_engine;
}

/// An output tile passes the array, the output stage and the store, each as its slots allow.
double output_tile_cycles(const TileCost& tiles, double engine_cycles, double load_cycles,
                          const Slots& slots, const Machine& machine) {
  const double array = engine_cycles / tiles.output_tiles();
  const double drain = tiles.output_cycles / tiles.output_tiles();
  // With two slots the array and the output stage move in step, so each waits for short tiles.
  double in_turn = !overlaps_drains(slots, machine.hardware) ? 1
                   : slots.sums == 2                         ? 1 - tiles.fullness
                                                             : 0;
  in_turn = std::max(in_turn, starved_share(tiles, machine.hardware));
  const double cycles = std::max(array + in_turn * drain, drain + in_turn * array);
  if (tiles.output.bytes == 0 || static_cast<double>(slots.output) >= tiles.output_tiles())
    return cycles;
  const double load_share = std::min(1.0, load_cycles / engine_cycles);
  return std::max(cycles, store_pace(tiles.output.transfer, drain,
                                     static_cast<double>(slots.output), load_share, machine));
}

Nest nest_of(const TileCost& tiles, Outer outer) {
  const bool pixels_outer = outer == Outer::pixels;
  return {.groups = tiles.group_tiles,
          .rows = pixels_outer ? tiles.pixel_tiles : tiles.filter_tiles,
          .tiles = pixels_outer ? tiles.filter_tiles : tiles.pixel_tiles,
          .instructions = tiles.reduction_tiles,
          .store = tiles.output.transfer};
}

/// An input that is on chip has a queue of its own, for the moves that pad or slice it.
/// Its few slots cannot hide the rows in which every tile is moved, so those have their own pace.
void add_moves(StepCost& cost, const Nest& nest, Feed feed, const OperandCost& input) {
  const auto timing = [&](double move_cycles) {
    feed.cost = {.cycles = move_cycles};
    return timing_of_moves(nest, feed);
  };
  const MovedTiles& moved = input.moved;
  const Timing slow = timing(input.move_cycles);
  const Timing fast = moved.share() < 1 ? timing(input.move_cycles * moved.in_other_rows) : slow;
  double& cycles = cost.timing.unit_to_unit;
  cycles = std::lerp(std::max(cycles, fast.unit_to_unit), std::max(cycles, slow.unit_to_unit),
                     moved.rows);
  cost.after_input_cycles = std::lerp(fast.memory_to_unit, slow.memory_to_unit, moved.rows);
  cost.first_input_cycles = input.move_cycles;
}

/// Each band's input is staged when the band before has finished, and its tiles start after that.
void add_bands(StepCost& cost, const TileCost& tiles, const Machine& machine) {
  const TransferCost& load = tiles.band.transfer;
  const double wait =
      load.cycles > 0 ? load.cycles + machine.latency_cycles : tiles.band.move_cycles;
  const Timing stage{wait, wait, load.cycles, load.cycles};
  cost.timing = stage.then(cost.timing).repeated(tiles.bands);
  cost.busy_cycles *= tiles.bands;
  cost.sure_cycles *= tiles.bands;
  cost.charge = (cost.charge + charge_for(1, load, 0, machine)) * tiles.bands;
  cost.need = {};
  cost.last_share = 1;
  cost.busy_bytes += tiles.band.bytes;
  cost.unloaded_bytes += tiles.band.bytes;
}

int64_t bytes_in_use(const Feed& feed, int64_t tile_bytes, const Nest& nest) {
  const double held = feed.tiles_to_hold(nest);
  return tile_bytes * (feed.slots >= held ? std::max<int64_t>(static_cast<int64_t>(held), 1) : 1);
}

}  // namespace

int64_t buffer_bytes(const TileCost& tiles, const Slots& slots) {
  // In floating point, so that no size overflows. It is exact for any that an SRAM could hold.
  const auto bytes = [](const OperandCost& operand, int64_t count) {
    const auto tile_bytes = static_cast<std::uint64_t>(operand.bytes) + (kSramAlignment - 1);
    return static_cast<double>(static_cast<int64_t>(tile_bytes / kSramAlignment)) *
           static_cast<double>(count);
  };
  const double sum = bytes(tiles.weights, slots.weights) + bytes(tiles.lists, slots.lists) +
                     bytes(tiles.input, slots.input) + bytes(tiles.residual, slots.residual) +
                     bytes(tiles.output, slots.output) + bytes(tiles.band, 1);
  return static_cast<int64_t>(std::min(sum * kSramAlignment, 0x1p60)) + tiles.table_bytes;
}

StepCost conv_step_cost(const TileCost& tiles, Outer outer, const Slots& slots,
                        const Machine& machine) {
  Nest nest = nest_of(tiles, outer);
  Feeds feeds = feeds_of(tiles, nest, outer, slots, machine);
  if (machine.hardware.conv_wait_for_input && tiles.input.bytes == 0 &&
      as_real(slots.weights) >= nest.instructions)
    join_parts(nest, feeds[kWeightsFeed]);
  TransferCost loads;
  for (const Feed& feed : feeds) loads = loads + feed.cost * feed.loads(nest);
  const double ports = port_cycles(tiles, nest, feeds, machine.hardware);
  const double engine = std::max(engine_cycles(tiles, nest, feeds, machine.hardware), ports) +
                        short_tile_stall_cycles(tiles, nest, feeds[kInputFeed], machine);
  nest.pace_cycles =
      output_tile_cycles(tiles, engine, loads.bus_cycles, slots, machine) / nest.instructions;
  const bool stores = tiles.output.bytes > 0;
  const bool loads_input = tiles.input.transfer.cycles > 0;
  const double filter_passes = outer == Outer::pixels ? 1 : tiles.filter_tiles;
  const double passes = tiles.group_tiles * filter_passes;
  const double drain = tiles.output_cycles / tiles.output_tiles();
  const double array = engine / tiles.output_tiles();

  StepCost cost{
      .timing = timing_of(nest, feeds, machine),
      .busy_cycles = nest.pace_cycles * nest.instructions * nest.output_tiles(),
      .sure_cycles = std::max(tiles.array.cycles, feeds[kWeightsFeed].tiles(nest) *
                                                      feeds[kWeightsFeed].cost.bus_cycles),
      .port_cycles = ports,
      // The pace of the last tile already has the longer of its product and its drain.
      .tail_cycles = (overlaps_drains(slots, machine.hardware) ? std::min(drain, array) : 0) +
                     (stores ? tiles.output.transfer.cycles + machine.latency_cycles : 0),
      .stores = stores,
      .store_cycles = tiles.output.transfer.cycles * tiles.output_tiles(),
      .loads_input = loads_input,
      .before_input_cycles = tiles.weights.transfer.cycles,
      .first_input_cycles = loads_input ? tiles.input.transfer.cycles + machine.latency_cycles : 0,
      .need = tiles.need,
      .last_share = 1 - (1 - 1 / tiles.pixel_tiles) / passes,
      .writing = {passes, tiles.pixel_tiles, tiles.tiles_across},
      .slot_bytes = tiles.weights.bytes,
      .unloaded_bytes =
          tiles.output.bytes * slots.output + (loads_input ? 0 : tiles.input.bytes * slots.input),
      .busy_bytes = bytes_in_use(feeds[kWeightsFeed], tiles.weights.bytes, nest) +
                    bytes_in_use(feeds[kInputFeed], tiles.input.bytes, nest) +
                    tiles.residual.bytes + tiles.output.bytes};
  cost.load_cycles_per_byte =
      (tiles.weights.transfer.cycles + tiles.input.transfer.cycles) /
      std::max(1.0,
               static_cast<double>(tiles.weights.bytes + (loads_input ? tiles.input.bytes : 0)));

  const TransferCost traffic = loads + tiles.output.transfer * nest.output_tiles();
  const double moves = loads_input ? 0 : input_fetches(tiles, nest, feeds);
  const double move_pj = 2 * as_real(tiles.input.bytes) * machine.prices.sram_pj_per_byte;
  cost.charge =
      charge_for(tiles.instructions(), traffic, tiles.unit_pj(machine) + moves * move_pj, machine);

  if (tiles.input.move_cycles > 0) add_moves(cost, nest, feeds[kInputFeed], tiles.input);
  if (tiles.bands > 0) add_bands(cost, tiles, machine);
  return cost;
}

}  // namespace stridesim::compiler
