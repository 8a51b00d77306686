#pragma once

#include "compiler/cost/overlap.hpp"
#include "compiler/cost/timing.hpp"
#include "compiler/cost/transfer_estimate.hpp"
#include "compiler/steps/work.hpp"

namespace stridesim::compiler {

/// What some work takes besides its time.
struct Charge {
  double energy_pj = 0;
  double penalty =
      0;  ///< The cycles that the search holds against it for that. No part of its time.

  Charge operator*(double times) const { return {energy_pj * times, penalty * times}; }
  Charge operator+(const Charge& other) const {
    return {energy_pj + other.energy_pj, penalty + other.penalty};
  }
};

/// `unit_pj` is the energy of all but the traffic. Of two plans that take as long, the one with
/// fewer instructions and less traffic delays its neighbours less, and its estimate is surer.
inline Charge charge_for(double instructions, const TransferCost& traffic, double unit_pj,
                         const Machine& machine) {
  constexpr double kInstructionCycles = 4;
  constexpr double kRequestCycles = 1.0 / 8;
  constexpr double kBusShare = 1.0 / 64;
  const double energy_pj = traffic.energy_pj + unit_pj;
  return {energy_pj, kInstructionCycles * instructions + kRequestCycles * traffic.requests +
                         kBusShare * traffic.bus_cycles + machine.cycles_per_pj * energy_pj};
}

/// A step's time under one plan, in a form that lets it overlap the steps around it.
struct StepCost {
  Worker worker = Worker::engine;
  Timing timing;
  double busy_cycles = 0;  ///< Of its unit, if it never waited for a load.
  double sure_cycles = 0;  ///< The engine's, or those of loading each weight once if more.
  double port_cycles = 0;  ///< For which it keeps all the SRAM's ports busy.
  double tail_cycles = 0;  ///< From the end of its work until its result is in place.
  bool stores = false;
  double store_cycles = 0;  ///< Of the store queue, with its waits for answers.

  // How it waits for its input.
  bool loads_input = false;        ///< From memory.
  double before_input_cycles = 0;  ///< The loads that go ahead of the first input.
  double first_input_cycles = 0;   ///< To load or move one tile.
  double after_input_cycles = 0;   ///< From an input that is on chip to the end of its work.
  FirstNeed need;
  double last_share = 1;  ///< Of its work, that needs the end of the input.

  Writing writing;

  // What its loads can do while the step before still runs.
  double load_cycles_per_byte = 0;
  int64_t buffer_bytes = 0;
  int64_t slot_bytes = 0;      ///< A load needs this much in one piece.
  int64_t unloaded_bytes = 0;  ///< The buffers that no load fills.
  int64_t busy_bytes = 0;      ///< The buffers that are in use until its end.

  Charge charge;

  /// For ranking plans without knowing their neighbours: midway between the time with no load made
  /// early and the time with a whole SRAM of them. Slots to load ahead into earn nothing here,
  /// because any plan can be given those afterwards.
  double score(const Machine& machine) const {
    const double cold = std::max({timing.unit_to_unit, timing.memory_to_unit, after_input_cycles});
    const double warm = std::max(busy_cycles, cold - machine.fill_cycles);
    return (warm + cold + tail_cycles) / 2 + charge.penalty;
  }
};

}  // namespace stridesim::compiler
