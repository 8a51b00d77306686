#pragma once

#include "graph/graph.hpp"
#include "isa/hardware/hardware.hpp"

namespace stridesim::compiler {

/// The cycles that a picojoule is worth to a search.
struct EnergyWeights {
  double usual = 0;   ///< It also ranks each step's plans, and the finished schedules.
  double frugal = 0;  ///< For a second search, whose schedule may prove as fast in simulation.
};

EnergyWeights energy_weights(const graph::Graph& unlowered, const isa::Hardware& hardware,
                             Objective objective);

}  // namespace stridesim::compiler
