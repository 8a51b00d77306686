#pragma once

#include <span>

#include "compiler/cost/step_cost.hpp"
#include "compiler/cost/transfer_estimate.hpp"

namespace stridesim::compiler {

/// One step of a group.
struct MemberCost {
  const StepCost* stripe = nullptr;  ///< Of one whole stripe, with its weights on chip.
  double stripes = 1;
  Range rounds;
  bool reads_latest = false;  ///< The result of the step before it on its unit.
  bool streams = false;  ///< Its stripes load or store. Otherwise any loads are made just once.
  int64_t weights_bytes = 0;
  int64_t slot_bytes = 0;  ///< Of one tile of those.
  Expansion expansion;
  double weight_loads = 1;  ///< One for each matrix of a stack.
  TransferCost ring_store;  ///< Of all its rows, from its rolling buffer.

  bool stores() const { return stripe->stores || ring_store.cycles > 0; }
};

struct GroupCost {
  StepCost step;               ///< The group as one step among the others.
  std::vector<double> shares;  ///< Of its time, by member.
};

/// `buffer_bytes` has the weights and the rolling buffers too.
GroupCost group_cost(std::span<const MemberCost> members, int64_t buffer_bytes,
                     const Machine& machine);

}  // namespace stridesim::compiler
