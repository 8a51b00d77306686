#pragma once

#include "compiler/cost/machine.hpp"
#include "compiler/cost/step_cost.hpp"

namespace stridesim::compiler {

/// How a step follows the one before.
struct Handover {
  bool reads_latest = false;       ///< It reads that step's result.
  bool may_replace_input = false;  ///< Its result may lie where that step's input did.
  int64_t spare_bytes = 0;         ///< The SRAM that no tensor of either step takes.
};

/// The estimated clocks of a network after some of its steps.
struct Progress {
  PerEnum<Worker, double> worker_free;
  double memory_free = 0;
  double penalty = 0;  ///< The cycles that the search holds against them beyond their time.

  // Of the latest step.
  Worker worker = Worker::engine;
  double begun = 0;
  double worked = 0;  ///< When its unit, and every other, has finished.
  double done = 0;    ///< When its result is in place.
  Writing writing;
  int64_t buffer_bytes = 0;
  int64_t busy_bytes = 0;
  bool stores = false;

  Progress after(const StepCost& next, const Handover& handover, const Machine& machine) const;
};

}  // namespace stridesim::compiler
