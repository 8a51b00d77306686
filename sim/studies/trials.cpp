#include "studies/trials.hpp"

#include <algorithm>
#include <map>

#include "compiler/steps/outline.hpp"
#include "runner/energy.hpp"

namespace stridesim::studies {
namespace {

using compiler::Candidate;
using compiler::LayerEstimate;

// Cycles this close to the least are a tie.
constexpr double kTieShare = 0.003;

// The engine's own time is known well. This share of the rest of an estimate may prove hidden.
constexpr double kUnsureShare = 0.25;

// A schedule that can only tie is simulated if it promises to save this share of the energy.
constexpr double kLeastSaving = 0.015;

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
      unsure_cycles += std::max(0.0, layer.cycles - layer.engine_cycles);
    }
  }
  const Figures measured = figures_of(trial.result);
  const double error = std::min(shared_error, measured.cycles - tried.cycles);
  return {own.cycles + error - kUnsureShare * unsure_cycles,
          own.energy_pj + measured.energy_pj - tried.energy_pj};
}

class Trials {
 public:
  explicit Trials(Objective objective) : objective_(objective) {}

  bool might_win(const Candidate& candidate) const {
    if (objective_ == Objective::energy) return true;
    const Figures best = figures_of(trials_[best_].result);
    const Figures bound = best_case(candidate, trials_[best_]);
    if (bound.cycles * (1 + kTieShare) < best.cycles) return true;
    return ties(bound) && bound.energy_pj < (1 - kLeastSaving) * best.energy_pj;
  }

  void add(Trial trial) {
    least_cycles_ = std::min(least_cycles_, trial.result.total.cycles);
    trials_.push_back(std::move(trial));
    const auto rank = [&](const Trial& each) {
      const Figures figures = figures_of(each.result);
      return std::pair(objective_ == Objective::cycles && !ties(figures), figures.energy_pj);
    };
    best_ = std::ranges::min_element(trials_, {}, rank) - trials_.begin();
  }

  Trial best() && { return std::move(trials_[best_]); }

 private:
  bool ties(const Figures& figures) const {
    return figures.cycles <= (1 + kTieShare) * as_real(least_cycles_);
  }

  Objective objective_;
  std::vector<Trial> trials_;
  std::size_t best_ = 0;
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
