#pragma once

#include "compiler/cost/machine.hpp"
#include "compiler/cost/step_cost.hpp"

namespace stridesim::compiler {

/// The estimated clocks of a network after some of its steps.
struct Progress {
  PerEnum<Worker, double> worker_free;
  double memory_free = 0;
  double effort = 0;

  // Of the latest step.
  double begun = 0;
  double worked = 0;  ///< When its unit, and every other, has finished.
  double done = 0;    ///< When its result is in place.
  double passes = 1;
  double parts = 1;
  int64_t busy_bytes = 0;

  /// `spare_bytes` is the SRAM that no tensor of the latest step or of the `next` takes.
  Progress after(const StepCost& next, bool reads_latest, int64_t spare_bytes,
                 const Machine& machine) const;
};

}  // namespace stridesim::compiler
