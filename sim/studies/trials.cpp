#include "studies/trials.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "compiler/steps/outline.hpp"
#include "runner/energy.hpp"

namespace stridesim::studies {
namespace {

using compiler::Candidate;
using compiler::kLeastSaving;
using compiler::kTieShare;
using compiler::LayerEstimate;

// A wait ends early or late by chance, as it meets a refresh or another stream. That adds up like
// a random walk: this many cycles squared for each cycle of waiting.
constexpr double kWaitVariance = 128;

struct Figures {
  double cycles = 0;
  double energy_pj = 0;
};

Figures figures_of(const runner::Result& result) {
  return {as_real(result.total.cycles),
          runner::estimate_energy(result.total, result.hardware).total_pj()};
}

/// The best that a candidate may do. Where it has the groups of a trial, its estimate errs as that
/// one's did. Elsewhere it may be too high by as much as that one's, and by more.
Figures best_case(const Candidate& candidate, const Trial& trial) {
  const compiler::Estimated& own = candidate.estimated;
  const compiler::Estimated& tried = trial.candidate->estimated;
  std::map<int64_t, const LayerEstimate*> twins;
  for (const LayerEstimate& layer : tried.layers) twins[layer.source] = &layer;

  double shared_error = 0;
  double unsure_cycles = 0;
  for (const LayerEstimate& layer : own.layers) {
    const LayerEstimate* twin = twins[layer.source];
    if (twin != nullptr &&
        own.decision.schedule.groups[layer.group] == tried.decision.schedule.groups[twin->group]) {
      shared_error += as_real(trial.result.layers[twin->position].counters.cycles) - twin->cycles;
    } else {
      unsure_cycles += layer.error_cycles();
    }
  }
  const Figures measured = figures_of(trial.result);
  const double waits = measured.cycles - as_real(trial.result.total.compute_cycles);
  const double chance_cycles = std::sqrt(kWaitVariance * waits);
  const double error = std::min(shared_error, measured.cycles - tried.cycles);
  return {own.cycles + error - unsure_cycles - chance_cycles,
          own.energy_pj + measured.energy_pj - tried.energy_pj};
}

/// The trials that could still be the best, of least energy first.
class Trials {
 public:
  explicit Trials(Objective objective) : objective_(objective) {}

  bool might_win(const Candidate& candidate) const {
    if (objective_ == Objective::energy) return true;
    const Figures best = figures_of(trials_.front().result);
    const Figures bound = best_case(candidate, trials_.front());
    if (bound.cycles * (1 + kTieShare) < best.cycles) return true;
    return ties(bound.cycles) && bound.energy_pj < (1 - kLeastSaving) * best.energy_pj;
  }

  void add(Trial trial) {
    least_cycles_ = std::min(least_cycles_, trial.result.total.cycles);
    trials_.push_back(std::move(trial));
    std::ranges::stable_sort(trials_, {},
                             [](const Trial& each) { return figures_of(each.result).energy_pj; });
    std::erase_if(trials_, [&](const Trial& each) {
      return objective_ == Objective::cycles && !ties(as_real(each.result.total.cycles));
    });
  }

  Trial best() && { return std::move(trials_.front()); }

 private:
  bool ties(double cycles) const { return cycles <= (1 + kTieShare) * as_real(least_cycles_); }

  Objective objective_;
  std::vector<Trial> trials_;
  int64_t least_cycles_ = kLargest;
};

}  // namespace

Trial best_of(std::span<const Candidate> candidates, const compiler::Request& request,
              const std::function<runner::Result(const isa::Program&)>& simulate) {
  Trials trials(request.objective);
  for (const Candidate& candidate : candidates) {
    const bool is_first = &candidate == candidates.data();
    if (!is_first && !trials.might_win(candidate)) continue;
    Trial trial{&candidate};
    try {
      trial.program = compiler::program_of(candidate, request);
    } catch (const compiler::Misfit&) {
      if (is_first) throw;
      continue;  // It passes the limit of memory or of instructions, which the first does not.
    }
    trial.result = simulate(trial.program);
    trials.add(std::move(trial));
  }
  return std::move(trials).best();
}

}  // namespace stridesim::studies
