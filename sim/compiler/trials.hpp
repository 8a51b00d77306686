#pragma once

#include "compiler/decide/graph_search.hpp"
#include "compiler/stopwatch.hpp"

// Near ties are closer than the estimate can tell apart, so they are settled by simulation.
namespace stridesim::compiler {

/// A lowered graph, and the means to schedule it.
struct Subject {
  const graph::Graph& lowered;
  const Outline& outline;
  Catalogue& catalogue;
  Terms terms;
};

/// Trials of a large network take long, and gain little if the engine sets its pace. The answer
/// does not depend on the lowering or on the SRAM.
bool is_worth_trials(const graph::Graph& unlowered, const isa::Hardware& hardware);

/// How many trials a network can afford, by the work of simulating its first schedule.
struct TrialBudget {
  explicit TrialBudget(const Found& first);

  int64_t for_network = 0;      ///< With every layer open. It is 0 if too few to learn from.
  int64_t for_some_layers = 0;  ///< For each rival, once the others are settled.
};

struct Timed {
  schedule::Decision decision;
  isa::Program program;
  int64_t cycles = kLargest;  ///< Simulated.
};

/// Simulates up to `trials` schedules, and gives the fastest. The search for each knows what the
/// earlier ones took, layer by layer, and tries the runners-up of all the open layers at once.
Timed best_of_trials(const Subject& subject, int64_t trials, const Stopwatch& stopwatch,
                     Lessons& lessons);

}  // namespace stridesim::compiler
