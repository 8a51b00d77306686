#include "compiler/cost/barrier.hpp"

#include "compiler/cost/transfer_estimate.hpp"

namespace stridesim::compiler {

void add_barrier(StepCost& cost, schedule::Home home, int64_t halo_bytes, const Machine& machine) {
  if (cost.loads_input) cost.need = {};
  if (home == schedule::Home::memory || halo_bytes > 0) cost.writing = {};
  if (halo_bytes == 0) return;
  const TransferEstimate halo(halo_bytes);
  const TransferCost exchange = halo.store_cost(machine) + halo.load_cost(halo_bytes, machine);
  cost.tail_cycles += exchange.cycles + 2 * machine.latency_cycles;
  cost.charge = cost.charge + charge_for(2, exchange, 0, machine);
}

}  // namespace stridesim::compiler
