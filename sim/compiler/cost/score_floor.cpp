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
  const TransferCost loads =
      tiles_.input.transfer * (reloads.input ? all : each * tiles_.pixel_tiles) +
      tiles_.weights.transfer * (reloads.weights ? all : each * tiles_.filter_tiles) +
      tiles_.residual.transfer * tiles_.output_tiles();
  const TransferCost& store = tiles_.output.transfer;
  const TransferCost traffic = loads + store * tiles_.output_tiles();
  const double cold_cycles =
      std::max({busy_cycles_ + wait_cycles + head_cycles_,
                loads.cycles + machine_.latency_cycles + busy_cycles_ / all,
                machine_.shares_bus ? traffic.bus_cycles - 2 * store.bus_cycles : 0});
  const double penalty = charge_for(all, traffic, tiles_.unit_pj(machine_), machine_).penalty;
  return std::max(tiles_.bands, 1.0) * ((busy_cycles_ + cold_cycles) / 2 + penalty) +
         tail_cycles_ / 2;
}

}  // namespace stridesim::compiler
