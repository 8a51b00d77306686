#pragma once

#include "studies/run.hpp"

// The variants that a comparison sets side by side, and the hardware and pins of each.

namespace stridesim::studies {

struct Plan {
  std::string name;
  Target target;
};

/// The two references, then `lowerings`. Each gets only the stride hardware that it is about.
std::vector<Plan> plan_variants(const Target& target, const std::vector<Lowering>& lowerings);

/// Refuses a pinned layer that is not in the network, and warns of one that no variant takes.
void check_pins(const graph::Graph& source, const Target& user, const std::vector<Plan>& plans);

/// Takes from the result's hardware the stride logic that was idle, provided that the network
/// compiles alike without it. The cycles are then those of the smaller design too.
void drop_idle_logic(const graph::Graph& source, const Target& target, const Built& compiled,
                     runner::Result& result);

}  // namespace stridesim::studies
