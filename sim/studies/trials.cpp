#include "studies/trials.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "compiler/steps/outline.hpp"
#include "isa/cost/prices.hpp"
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

// The share by which the estimate of one schedule's energy beside another's may be too high.
constexpr double kEnergyError = 0.03;

struct Figures {
  double cycles = 0;
  double energy_pj = 0;
};

Figures figures_of(const Trial& trial) {
  const runner::Result& result = trial.result;
  return {as_real(result.total.cycles) + trial.candidate->handicap_cycles,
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
  // An error beyond a layer's own margin may come from where its buffers happen to lie.
  double foreseen_error = 0;
  double unsure_cycles = 0;
  for (const LayerEstimate& layer : own.layers) {
    const LayerEstimate* twin = twins[layer.source];
    if (twin != nullptr &&
        own.decision.schedule.groups[layer.group] == tried.decision.schedule.groups[twin->group]) {
      const double excess =
          as_real(trial.result.layers[twin->position].counters.cycles) - twin->cycles;
      shared_error += excess;
      foreseen_error += std::clamp(excess, -twin->error_cycles(), twin->error_cycles());
    } else {
      unsure_cycles += layer.error_cycles();
    }
  }
  const auto measured = as_real(trial.result.total.cycles);
  const double waits =
      measured - as_real(trial.result.total.compute_cycles / trial.result.hardware.system_cores);
  const double error = std::min({shared_error, foreseen_error, measured - tried.cycles});
  const double cycles = own.cycles + error - unsure_cycles - std::sqrt(kWaitVariance * waits);
  const double standing_pj =
      (cycles - measured) * isa::Prices(trial.result.hardware).standing_pj_per_cycle();
  return {cycles + candidate.handicap_cycles,
          figures_of(trial).energy_pj + own.energy_pj - tried.energy_pj + standing_pj};
}

class Trials {
 public:
  explicit Trials(Objective objective) : objective_(objective) {}

  bool empty() const { return trials_.empty(); }

  /// Only if it might by every trial so far. The one that is most like it says most.
  bool might_win(const Candidate& candidate) const {
    return std::ranges::all_of(
        trials_, [&](const Trial& trial) { return would_win(best_case(candidate, trial)); });
  }

  void add(Trial trial) {
    least_cycles_ = std::min(least_cycles_, figures_of(trial).cycles);
    trials_.push_back(std::move(trial));
    std::ranges::stable_sort(trials_, {}, [&](const Trial& each) {
      const Figures figures = figures_of(each);
      return std::pair(!is_eligible(figures), figures.energy_pj);
    });
    for (Trial& each : trials_) {
      if (!is_eligible(figures_of(each))) each.program = {};
    }
  }

  Trial best() && { return std::move(trials_.front()); }

 private:
  bool is_eligible(const Figures& figures) const {
    return objective_ == Objective::energy || figures.cycles <= (1 + kTieShare) * least_cycles_;
  }

  bool would_win(const Figures& figures) const {
    const Figures best = figures_of(trials_.front());
    if (objective_ == Objective::energy)
      return (1 - kEnergyError) * figures.energy_pj < best.energy_pj;
    return figures.cycles * (1 + kTieShare) < best.cycles ||
           (is_eligible(figures) && figures.energy_pj < (1 - kLeastSaving) * best.energy_pj);
  }

  Objective objective_;
  std::vector<Trial> trials_;  ///< The best first.
  double least_cycles_ = std::numeric_limits<double>::infinity();
};

}  // namespace

Trial best_of(std::span<const Candidate> candidates, const compiler::Request& request,
              const std::function<runner::Result(const isa::Program&)>& simulate) {
  Trials trials(request.objective);
  std::exception_ptr first_misfit;
  for (const Candidate& candidate : candidates) {
    if (!trials.might_win(candidate)) continue;
    Trial trial{&candidate};
    try {
      trial.program = compiler::program_of(candidate, request);
    } catch (
        const compiler::Misfit&) {  // It passes a limit on memory or tiles, which others may not.
      if (!first_misfit) first_misfit = std::current_exception();
      continue;
    }
    if (!simulate) return trial;
    trial.result = simulate(trial.program);
    trials.add(std::move(trial));
  }
  if (trials.empty()) std::rethrow_exception(first_misfit);
  return std::move(trials).best();
}

}  // namespace stridesim::studies
