#pragma once

#include <functional>
#include <memory>
#include <string>

#include "compiler/pipeline.hpp"
#include "runner/simulate.hpp"

namespace stridesim::studies {

/// The graph passes. They are a parameter so that tests can plant a fault in them.
using Lower =
    std::function<graph::Graph(const graph::Graph&, const isa::Hardware&, Lowering, Precision)>;

/// How a network becomes a program.
struct Target {
  isa::Hardware hardware;
  Lowering lowering = Lowering::automatic;
  Precision precision = Precision::standard;
  Lower lower;  ///< Empty for the compiler's own.

  /// Hears the warnings that the passes add to the source's own.
  std::function<void(const std::string&)> warn;

  std::shared_ptr<const schedule::Pins> pins;  ///< Null if nothing is pinned.
  bool with_trials = true;                     ///< Whether simulation settles near ties.
  Objective objective = Objective::cycles;

  /// Hears how far each trial has come.
  std::function<void(double)> progress;
};

struct Built {
  graph::Graph lowered;
  schedule::Decision decision;
  isa::Program program;
  std::optional<runner::Result> timing;  ///< The program's trial, if it had one.
  std::vector<int64_t> reordered_by_tiles;
};

/// Tells `target.warn` the warnings that `lowered` has and `source` has not.
void pass_on_warnings(const graph::Graph& source, const graph::Graph& lowered,
                      const Target& target);

/// Lowers, schedules, emits and verifies. A program that fails verification is an InternalFault.
Built build(const graph::Graph& source, const Target& target);

isa::Program build_program(const graph::Graph& source, const Target& target);

/// The cycles of the program's trial, which is run now if it had none.
int64_t timed_cycles(Built& built, const Target& target);

/// As runner::simulate_here, unless the program's trial has the answer already.
runner::Result simulate_here(const Built& built, const isa::Hardware& hardware,
                             const runner::RunOptions& options);

/// Builds the program and simulates it in a child process.
runner::Result run(const graph::Graph& source, const Target& target,
                   const runner::RunOptions& options);

}  // namespace stridesim::studies
