#pragma once

#include "studies/needs.hpp"
#include "studies/run.hpp"

// The variants that a comparison sets side by side, and the hardware and pins of each.

namespace stridesim::studies {

struct Plan {
  std::string name;
  Target target;
};

/// The two references, then `lowerings`. Each gets only the stride hardware that it is about, and
/// the references have no limits on their windows.
std::vector<Plan> plan_variants(const Target& target, const std::vector<Lowering>& lowerings);

/// Refuses a pinned layer that is not in the network, and warns of one that no variant takes.
void check_pins(const graph::Graph& source, const Target& user, const std::vector<Plan>& plans);

/// Builds and times the variant again without its slice unit, and then without its native strides.
/// If that ties with the hardware as described, `target` and `built` become the smaller design's.
Needs shed_stride_logic(const graph::Graph& source, Target& target, Built& built);

}  // namespace stridesim::studies
