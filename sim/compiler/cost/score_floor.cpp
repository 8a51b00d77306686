#include "compiler/cost/score_floor.hpp"

namespace stridesim::compiler {

ScoreFloor::ScoreFloor(const TileCost& tiles, int64_t sum_slots, const Machine& machine)
    : tiles_(tiles), machine_(machine) {
  const double latency = machine.latency_cycles;
  const double shorter = std::min(tiles.array.cycles, tiles.output_cycles);
  busy_cycles_ = std::max(tiles.array.cycles, tiles.output_cycles) + (sum_slots == 1 ? shorter : 0);
  head_cycles_ = std::max(tiles.weights.transfer.cycles + tiles.input.transfer.cycles + latency,
                          tiles.input.move_cycles);
  tail_cycles_ = (sum_slots == 1 ? 0 : shorter / tiles.output_tiles()) +
                 (tiles.output.bytes > 0 ? tiles.output.transfer.cycles + latency : 0);

  const auto traffic_of = [&](const TransferCost& load) {
    return Traffic{load.cycles, load.bus_cycles, charge_for(0, load, 0, machine).penalty};
  };
  input_tile_ = traffic_of(tiles.input.transfer);
  weights_tile_ = traffic_of(tiles.weights.transfer);
  const TransferCost& store = tiles.output.transfer;
  const double outputs = tiles.output_tiles();
  least_ = {
      0, (outputs - 2) * store.bus_cycles,
      charge_for(tiles.instructions(), store * outputs, tiles.unit_pj(machine), machine).penalty};
  const double each = tiles.group_tiles * tiles.reduction_tiles;
  least_.add(input_tile_, each * tiles.pixel_tiles);
  least_.add(weights_tile_, each * tiles.filter_tiles);
  if (tiles.residual.bytes > 0) least_.add(traffic_of(tiles.residual.transfer), outputs);
}

double ScoreFloor::with_one_slot(Reloads reloads) const {
  const auto streams = [&](bool reloaded, double own_tiles, double other_tiles) {
    return (reloaded || other_tiles == 1) && own_tiles * tiles_.reduction_tiles > 1;
  };
  double load_cycles = 0;
  if (streams(reloads.input, tiles_.pixel_tiles, tiles_.filter_tiles)) {
    load_cycles += tiles_.input.transfer.cycles;
  }
  if (streams(reloads.weights, tiles_.filter_tiles, tiles_.pixel_tiles)) {
    load_cycles += tiles_.weights.transfer.cycles;
  }
  if (load_cycles == 0) return with(reloads);
  return score(reloads, (load_cycles + machine_.latency_cycles) * (tiles_.instructions() - 1));
}

double ScoreFloor::score(Reloads reloads, double wait_cycles) const {
  const double all = tiles_.instructions();
  const double each = tiles_.group_tiles * tiles_.reduction_tiles;
  Traffic traffic = least_;
  if (reloads.input) traffic.add(input_tile_, all - each * tiles_.pixel_tiles);
  if (reloads.weights) traffic.add(weights_tile_, all - each * tiles_.filter_tiles);
  const double cold_cycles =
      std::max({busy_cycles_ + wait_cycles + head_cycles_,
                traffic.load_cycles + machine_.latency_cycles + busy_cycles_ / all,
                machine_.shares_bus ? traffic.bus_cycles : 0});
  const double warm_cycles = std::max(busy_cycles_, cold_cycles - machine_.fill_cycles);
  return std::max(tiles_.bands, 1.0) * ((warm_cycles + cold_cycles) / 2 + traffic.penalty) +
         tail_cycles_ / 2;
}

}  // namespace stridesim::compiler
