#include "studies/run.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "isa/verifier/verifier.hpp"
#include "runner/timing.hpp"
#include "studies/trials.hpp"

namespace stridesim::studies {
namespace {

runner::Result run_trial(const isa::Program& program, const Target& target) {
  try {
    return runner::simulate_timing(program, target.hardware, target.progress);
  } catch (const Error& fault) {
    if (fault.grounds().kind == RefusalKind::host) throw;
    throw InternalFault(std::string("a trial program faults: ") + fault.what());
  }
}

Built best_built(std::vector<compiler::Candidate> candidates, const compiler::Request& request,
                 const Target& target) {
  const bool has_trials = candidates.size() > 1 && target.with_trials;
  std::function<runner::Result(const isa::Program&)> simulate;
  if (has_trials)
    simulate = [&](const isa::Program& program) { return run_trial(program, target); };
  if (!has_trials) std::ranges::stable_sort(candidates, {}, &compiler::Candidate::score);
  Trial best = best_of(candidates, request, simulate);
  Built built{*best.candidate->lowered, best.candidate->estimated.decision,
              std::move(best.program)};
  built.reordered_by_tiles = compiler::reordered_by_tiles(*best.candidate, target.hardware);
  if (has_trials) built.timing = std::move(best.result);
  return built;
}

}  // namespace

void pass_on_warnings(const graph::Graph& source, const graph::Graph& lowered,
                      const Target& target) {
  if (!target.warn) return;
  const std::set<std::string> known(source.warnings.begin(), source.warnings.end());
  for (const std::string& warning : lowered.warnings) {
    if (!known.contains(warning)) target.warn(warning);
  }
}

Built build(const graph::Graph& source, const Target& target) {
  const compiler::Request request{target.hardware, target.lowering, target.precision,
                                  target.pins.get(), target.objective};
  std::vector<compiler::Candidate> candidates =
      target.lower
          ? compiler::candidates_for_lowered(
                target.lower(source, target.hardware, target.lowering, target.precision), request)
          : compiler::candidates_for(source, request);
  Built built =
      within(source.origin, [&] { return best_built(std::move(candidates), request, target); });
  for (const int64_t layer : built.reordered_by_tiles) {
    built.lowered.warnings.push_back(
        built.lowered.describe_source(layer) +
        ": its pinned tile sums floats in another order, so results may differ by rounding");
  }
  pass_on_warnings(source, built.lowered, target);
  try {
    isa::verify(built.program, target.hardware);
  } catch (const Error& error) {
    throw InternalFault(std::string("the compiled program fails verification: ") + error.what());
  }
  return built;
}

isa::Program build_program(const graph::Graph& source, const Target& target) {
  return build(source, target).program;
}

int64_t timed_cycles(Built& built, const Target& target) {
  if (!built.timing) built.timing = run_trial(built.program, target);
  return built.timing->total.cycles;
}

runner::Result simulate_here(const Built& built, const isa::Hardware& hardware,
                             const runner::RunOptions& options) {
  if (built.timing && options.asks_only_timing()) return *built.timing;
  return runner::simulate_here(built.program, hardware, options);
}

runner::Result run(const graph::Graph& source, const Target& target,
                   const runner::RunOptions& options) {
  Built built = build(source, target);
  if (built.timing && options.asks_only_timing()) return *std::move(built.timing);
  return runner::simulate(built.program, target.hardware, options);
}

}  // namespace stridesim::studies
