#include "compiler/cost/flow.hpp"

#include <array>

namespace stridesim::compiler {
namespace {

/// What is loaded during some instructions that are all alike.
struct Phase {
  double cycles = 0;      ///< Of the queue, for each instruction.
  double bus_cycles = 0;  ///< For each instruction.

  double depth = kForever;             ///< The instructions that the fewest streaming slots serve.
  double held_lead_cycles = kForever;  ///< How early the slots of held tiles come free.
};

/// Held operands are loaded only during the first row, or only during each row's first tile.
struct Phases {
  Phase first_of_all;
  Phase rest_of_first_row;
  Phase first_of_row;
  Phase rest_of_row;
};

double tiles_for_each_output(const Feed& feed, const Nest& nest) {
  return feed.each_instruction ? nest.instructions : 1;
}

/// A slot comes free after its tile's last use, which is in the last turn of the reusing loop.
double held_lead_cycles(const Feed& feed, const Nest& nest) {
  const double held = feed.tiles_to_hold(nest);
  const bool per_row = feed.follows == Feed::Follows::rows;
  const double turn_cycles = nest.pace_cycles * nest.instructions * (per_row ? 1 : nest.tiles);
  const double life_cycles = turn_cycles * (per_row ? nest.tiles : nest.rows);
  const auto sets = static_cast<double>(static_cast<int64_t>(feed.slots / held));
  return turn_cycles - turn_cycles / held + (sets - 1) * life_cycles +
         std::min((feed.slots - sets * held) * feed.cost.cycles, life_cycles);
}

void add_feed(const Feed& feed, const Nest& nest, Phases& phases) {
  const double share = feed.each_instruction ? 1 : 1 / nest.instructions;
  const double held = feed.tiles_to_hold(nest);
  const bool is_held = held > 0 && feed.slots >= held;
  const bool waits_for_slots = feed.slots < feed.tiles(nest);
  const double depth = waits_for_slots && !is_held ? feed.slots / share : kForever;
  const double lead_cycles = waits_for_slots && is_held ? held_lead_cycles(feed, nest) : kForever;
  const auto add_to = [&](Phase& phase) {
    phase.cycles += feed.cost.cycles * share;
    phase.bus_cycles += feed.cost.bus_cycles * share;
    phase.depth = std::min(phase.depth, depth);
    phase.held_lead_cycles = std::min(phase.held_lead_cycles, lead_cycles);
  };
  add_to(phases.first_of_all);
  if (!is_held || feed.follows == Feed::Follows::tiles) add_to(phases.rest_of_first_row);
  if (!is_held || feed.follows == Feed::Follows::rows) add_to(phases.first_of_row);
  if (!is_held) add_to(phases.rest_of_row);
}

/// `fresh` slots have held nothing yet, so they can all be filled before the first instruction.
Timing timing_of(const Phase& phase, double count, bool fresh, const Nest& nest, double latency) {
  const double store = nest.store.bus_cycles / nest.instructions;
  if (phase.cycles == 0) {
    return {.unit_to_unit = count * nest.pace_cycles, .memory_to_memory = count * store};
  }
  const double load = phase.cycles;
  const double memory = std::max(load, phase.bus_cycles + store);
  const double pace = std::max(nest.pace_cycles, (load + latency + nest.pace_cycles) / phase.depth);
  const double lead = std::min((phase.depth - 1) * pace, phase.held_lead_cycles);
  const double first_lead = fresh ? phase.depth * std::max(load, pace) - pace : lead;

  const double to_first = load + latency;
  const double cold = to_first + (count - 1) * std::max(pace, memory) + nest.pace_cycles;
  const double warm = (count - 1) * pace + nest.pace_cycles;
  // The last load waits for its slot, and the stores of the instructions ahead of it are to come.
  const double last_load = load - lead - nest.pace_cycles + store * std::min(count, lead / pace);
  const bool reuses_slots = !fresh || count > phase.depth;
  return {std::max(warm, cold - first_lead), cold,
          reuses_slots ? std::max(count * memory - first_lead, warm + last_load) : -kForever,
          std::max(count * memory, reuses_slots ? to_first + warm + last_load : 0)};
}

Timing row_timing(const Phase& first, const Phase& rest, bool fresh, const Nest& nest,
                  double latency) {
  // The two phases are one if they load the same.
  if (first.cycles == rest.cycles)
    return timing_of(first, nest.tiles * nest.instructions, fresh, nest, latency);
  const Timing timing = timing_of(first, nest.instructions, fresh, nest, latency);
  if (nest.tiles == 1) return timing;
  Phase later = rest;
  if (fresh) later.held_lead_cycles = kForever;
  return timing.then(timing_of(later, (nest.tiles - 1) * nest.instructions, false, nest, latency));
}

Phases phases_of(const Nest& nest, std::span<const Feed> feeds) {
  Phases phases;
  for (const Feed& feed : feeds) {
    if (feed.cost.cycles > 0) add_feed(feed, nest, phases);
  }
  return phases;
}

Timing timing_of(const Phases& phases, const Nest& nest, double latency) {
  // If every instruction loads the same, fresh slots reach beyond the first row.
  const double usual = phases.first_of_all.cycles;
  if (phases.first_of_row.cycles == usual &&
      (nest.tiles == 1 || phases.rest_of_row.cycles == usual))
    return timing_of(phases.first_of_all, nest.output_tiles() * nest.instructions, true, nest,
                     latency);
  Timing later_rows;
  if (nest.rows > 1) {
    later_rows = row_timing(phases.first_of_row, phases.rest_of_row, false, nest, latency)
                     .repeated(nest.rows - 1);
  }
  const auto group = [&](bool fresh) {
    return row_timing(phases.first_of_all, phases.rest_of_first_row, fresh, nest, latency)
        .then(later_rows);
  };
  return nest.groups > 1 ? group(true).then(group(false).repeated(nest.groups - 1)) : group(true);
}

}  // namespace

double Feed::tiles(const Nest& nest) const {
  return nest.groups * (follows == Follows::tiles ? 1 : nest.rows) *
         (follows == Follows::rows ? 1 : nest.tiles) * tiles_for_each_output(*this, nest);
}

double Feed::tiles_to_hold(const Nest& nest) const {
  const double each = tiles_for_each_output(*this, nest);
  if (follows == Follows::rows && nest.tiles > 1) return each;
  return follows == Follows::tiles && nest.rows > 1 ? nest.tiles * each : 0;
}

double Feed::loads(const Nest& nest) const {
  return slots >= tiles_to_hold(nest) ? tiles(nest)
                                      : nest.output_tiles() * tiles_for_each_output(*this, nest);
}

Timing timing_of(Nest nest, std::span<const Feed> feeds, const Machine& machine) {
  const Phases phases = phases_of(nest, feeds);
  double loads = 0;
  double late_loads = 0;
  for (const Feed& feed : feeds) {
    const double count = feed.loads(nest);
    loads += count * feed.cost.bus_cycles;
    late_loads += std::max(0.0, count - feed.slots) * feed.cost.bus_cycles;
  }
  const Phase& usual = nest.rows > 1 ? phases.rest_of_row : phases.rest_of_first_row;
  if (usual.depth < kForever) {
    const double slack =
        (usual.depth - 1) * nest.pace_cycles - usual.cycles - machine.latency_cycles;
    nest.pace_cycles *= 1 + machine.stall_share(slack);
  }
  if (!machine.shares_bus) nest.store = {};
  if (nest.store.bus_cycles == 0) return timing_of(phases, nest, machine.latency_cycles);

  const double alternating =
      std::min(1.0, 2 * loads / (nest.store.bus_cycles * nest.output_tiles()));
  nest.store.bus_cycles *= 1 + alternating * machine.turn_share;
  Timing timing = timing_of(phases, nest, machine.latency_cycles);
  // No store can go before the unit starts, however early the loads were.
  const double late = late_loads + nest.store.bus_cycles * nest.output_tiles();
  timing.unit_to_memory = std::max(timing.unit_to_memory, late + nest.pace_cycles);
  timing.unit_to_unit = std::max(timing.unit_to_unit, late - 2 * nest.store.bus_cycles);
  return timing;
}

Timing timing_of_moves(Nest nest, const Feed& moves) {
  nest.store = {};
  return timing_of(phases_of(nest, {&moves, 1}), nest, 0);
}

double store_pace(const TransferCost& store, double before_cycles, double slots, double load_share,
                  const Machine& machine) {
  const double slot_cycles =
      before_cycles + store.cycles + machine.latency_cycles + load_share * machine.queue_cycles;
  return std::max(store.cycles, (slot_cycles + machine.refresh_cycles / 2) / slots);
}

}  // namespace stridesim::compiler
