#pragma once

#include <functional>
#include <span>

#include "compiler/pipeline.hpp"
#include "runner/result.hpp"

// Near ties are closer than the estimate can tell apart, so a few finished schedules are simulated.
namespace stridesim::studies {

struct Trial {
  const compiler::Candidate* candidate = nullptr;
  isa::Program program;
  runner::Result result;  ///< Without values.
};

/// Simulates the first candidate, and then each other that might displace the best so far. For the
/// cycles objective, the best is the one of least energy among those that tie with the fastest. For
/// the energy objective, it is the one of least energy.
/// With an empty `simulate`, it is the first that fits.
Trial best_of(std::span<const compiler::Candidate> candidates, const compiler::Request& request,
              const std::function<runner::Result(const isa::Program&)>& simulate);

}  // namespace stridesim::studies
