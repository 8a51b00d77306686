#pragma once

#include <memory>

#include "compiler/decide/estimate.hpp"
#include "graph/graph.hpp"
#include "isa/hardware/hardware.hpp"

namespace stridesim::compiler {

struct Request {
  const isa::Hardware& hardware;
  Lowering lowering = Lowering::automatic;
  Precision precision = Precision::standard;
  const schedule::Pins* pins = nullptr;
  Objective objective = Objective::cycles;
};

/// Cycles this close are a tie.
inline constexpr double kTieShare = 0.003;

/// The least share of the energy that the estimate can be trusted to save.
inline constexpr double kLeastSaving = 0.015;

struct Outline;

/// A lowered network with a finished schedule.
struct Candidate {
  std::shared_ptr<const graph::Graph> lowered;
  std::shared_ptr<const Outline> outline;
  Estimated estimated;
  double score = 0;  ///< By the estimate and the objective. Lower is better.

  /// A runner-up that takes more energy must not win by a hair, and so by luck. Its trial counts as
  /// slower by this.
  double handicap_cycles = 0;
};

}  // namespace stridesim::compiler
