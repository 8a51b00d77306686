#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "runner/result.hpp"

namespace stridesim::runner {

struct RunOptions {
  /// A tensor for each of the program's inputs, in order. Without them the run is timing-only.
  std::optional<std::vector<Tensor>> inputs;

  /// Called now and then with the share of the instructions that have retired.
  std::function<void(double)> progress;
};

/// Runs a verified program on the SystemC models. A unit's fault or a stall is refused as an Error.
/// SystemC elaborates once, so this works once in a process: see `simulate` and run_in_processes.
Result simulate_here(const isa::Program& program, const isa::Hardware& hardware,
                     const RunOptions& options);

/// The same in a child process, so it may be called any number of times.
Result simulate(const isa::Program& program, const isa::Hardware& hardware,
                const RunOptions& options);

}  // namespace stridesim::runner
