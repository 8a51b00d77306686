#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "runner/result.hpp"
#include "runner/simulated_tensors.hpp"

namespace stridesim::runner {

struct RunOptions {
  /// A tensor for each of the program's inputs, in order. Without them the run is timing-only.
  std::optional<std::vector<Tensor>> inputs;

  /// Called now and then with the share of the instructions that have retired.
  std::function<void(double)> progress;

  /// Whether the result has its `activity`.
  bool with_activity = false;

  // Each is called once, in the simulating process, after a run without a fault.
  /// With an interval for each, by core.
  std::function<void(const Result&, std::span<const Activity>)> on_instructions;
  std::function<void(std::string_view)> on_memory_trace;    ///< The text that `replay` reads.
  std::function<void(const SimulatedTensors&)> on_tensors;  ///< Only with `inputs`.

  /// Whether any earlier run of the program without values has the answer.
  bool asks_only_timing() const {
    return !inputs && !with_activity && !on_instructions && !on_memory_trace;
  }
};

/// Runs a verified program on the SystemC models. A unit's fault or a stall is refused as an Error.
/// SystemC elaborates once, so this works once in a process: see `simulate` and run_in_processes.
Result simulate_here(const isa::Program& program, const isa::Hardware& hardware,
                     const RunOptions& options);

/// The same in a child process, so it may be called any number of times.
Result simulate(const isa::Program& program, const isa::Hardware& hardware,
                const RunOptions& options);

/// False once this process has made a SystemC object, which a child would inherit.
bool can_simulate();

}  // namespace stridesim::runner
