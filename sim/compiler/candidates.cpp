#include "compiler/candidates.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "compiler/decide/energy_weights.hpp"
#include "compiler/decide/graph_search.hpp"

namespace stridesim::compiler {
namespace {

using graph::Graph;

// An error of this share of the network's time is large: well past a tie.
constexpr double kLargeError = 0.008;

double least_engine_cycles(const OutlineLayer& layer, const isa::Hardware& hardware) {
  double cycles = 0;
  for (const Step& step : layer.steps) {
    if (const auto* conv = std::get_if<ConvWork>(&step.work))
      cycles += least_engine_cycles(conv->problem, hardware);
  }
  return cycles;
}

/// Whether the engine alone takes longer than `best` does in each layer with a choice, and by more
/// than the rest of the network could make up for.
bool is_hopeless(const Outline& outline, const Estimated& best, const Machine& machine) {
  std::map<int64_t, double> best_cycles;
  for (const LayerEstimate& layer : best.layers) best_cycles[layer.source] = layer.cycles;
  double all_cycles = 0;
  double lost_cycles = 0;
  for (const OutlineLayer& layer : outline.layers) {
    const double cycles = least_engine_cycles(layer, machine.hardware);
    all_cycles += cycles;
    if (!layer.lowering) continue;
    if (cycles < best_cycles[layer.source]) return false;
    // Meanwhile, later layers can load at most an SRAM of weights.
    lost_cycles += std::max(0.0, cycles - best_cycles[layer.source] - machine.fill_cycles);
  }
  return all_cycles > best.cycles || lost_cycles > kLargeError * best.cycles;
}

/// The group or layer whose estimate may be off by most; null if that is not large.
const schedule::Group* least_sure(const Estimated& estimated) {
  const std::vector<schedule::Group>& groups = estimated.decision.schedule.groups;
  std::vector<double> errors(groups.size());
  for (const LayerEstimate& layer : estimated.layers) errors[layer.group] += layer.error_cycles();
  const auto most = std::ranges::max_element(errors);
  return most != errors.end() && *most > kLargeError * estimated.cycles
             ? &groups[most - errors.begin()]
             : nullptr;
}

/// Whether to simulate both would tell nothing: they are the same, or sure estimates tie.
bool are_alike(const Candidate& first, const Candidate& second) {
  const Estimated& a = first.estimated;
  const Estimated& b = second.estimated;
  if (first.lowered != second.lowered || least_sure(a) != nullptr)
    return a.decision.schedule == b.decision.schedule;
  return std::abs(a.cycles - b.cycles) <= kTieShare * a.cycles &&
         std::abs(a.energy_pj - b.energy_pj) <= kLeastSaving * a.energy_pj;
}

/// The next number of cores to try: each up to 8, and 12, 16, 24, 32 and 48. Hardware with more
/// cores thus has the schedules of those too.
int64_t fewer_cores(int64_t cores) {
  const auto step = static_cast<int64_t>(std::bit_floor<std::uint64_t>(cores - 1)) / 2;
  return cores <= 8 ? cores - 1 : (cores - 1) / step * step;
}

class CandidateSearch {
 public:
  CandidateSearch(const Graph& unlowered, const Pinned& pinned, const Request& request)
      : unlowered_(unlowered),
        pinned_(pinned),
        objective_(request.objective),
        weights_(energy_weights(unlowered, request.hardware, request.objective)),
        plan_caches_(request.hardware, weights_.usual),
        machine_(plan_caches_.of(1).machine()) {}

  /// `lowered` is the graph under `choices`, if it is at hand.
  void add(const StrideChoices& choices, std::optional<Graph> lowered = {}) {
    try {
      search(choices, lowered ? *std::move(lowered)
                              : with_lowerings(unlowered_, choices, machine_.hardware));
    } catch (const Misfit&) {
      if (!first_misfit_) first_misfit_ = std::current_exception();
    }
  }

  /// Gives each layer the choice under which it and the layers nearest to it did best, if that
  /// promises more than a tie.
  void add_mix() {
    StrideChoices mix;
    double score = 0;
    for (const auto& [source, best] : best_choices_) {
      mix[source] = best.choice;
      score += best.score;
    }
    if (!mix.empty() && score * (1 + kTieShare) < least_score_) add(mix);
  }

  std::vector<Candidate> in_order() && {
    if (candidates_.empty()) std::rethrow_exception(first_misfit_);
    std::ranges::stable_sort(candidates_, {},
                             [first = candidates_.front().lowered](const Candidate& each) {
                               return std::pair(each.lowered != first, each.score);
                             });
    return std::move(candidates_);
  }

 private:
  struct ScoredChoice {
    StrideChoice choice;
    double score = kForever;
  };

  void search(const StrideChoices& choices, Graph graph) {
    const auto lowered = std::make_shared<const Graph>(std::move(graph));
    const auto outline = std::make_shared<const Outline>(
        with_fetches(outline_of(*lowered, machine_.hardware, pinned_.with_conv_steps()), choices));
    if (objective_ == Objective::cycles && first_alone_ &&
        is_hopeless(*outline, *first_alone_, machine_))
      return;
    Groups groups(*outline, plan_caches_.of(1), known_groups_);
    AllShares shares(*outline, machine_.hardware);
    const auto search_with = [&](const Preferences& preferences) {
      Estimated estimated =
          search_graph(*lowered, *outline, pinned_, plan_caches_, groups, shares, preferences);
      const double score = estimated.cycles + weights_.usual * estimated.energy_pj;
      return Candidate{lowered, outline, std::move(estimated), score};
    };
    std::vector<Candidate> found;
    found.push_back(search_with({weights_.usual}));
    found.push_back(search_with({weights_.frugal}));
    if (const schedule::Group* unsure = least_sure(found.front().estimated)) {
      found.push_back(search_with({weights_.usual, unsure}));
      const double extra_pj =
          found.back().estimated.energy_pj - (1 + kLeastSaving) * found.front().estimated.energy_pj;
      found.back().handicap_cycles = weights_.frugal * std::max(extra_pj, 0.0);
    }
    if (!first_alone_)
      first_alone_ = std::ranges::min_element(found, {}, &Candidate::score)->estimated;
    if (!choices.empty()) note_scores(choices, found.front());
    for (int64_t cores = machine_.hardware.system_cores; cores > 1 && may_win(cores, found);
         cores = fewer_cores(cores)) {
      found.push_back(search_with({.cycles_per_pj = weights_.usual, .cores = cores}));
      found.push_back(search_with({.cycles_per_pj = weights_.frugal, .cores = cores}));
    }
    keep_distinct(std::move(found));
  }

  /// Not if the engines of so many cores alone take longer than a schedule that is found already.
  bool may_win(int64_t cores, const std::vector<Candidate>& found) const {
    double cycles = 0;
    for (const OutlineLayer& layer : found.front().outline->layers)
      cycles += least_engine_cycles(layer, machine_.hardware) / as_real(cores);
    const auto is_faster = [&](const Candidate& each) { return each.estimated.cycles < cycles; };
    return objective_ == Objective::energy || std::ranges::none_of(found, is_faster);
  }

  void keep_distinct(std::vector<Candidate> found) {
    std::ranges::stable_sort(found, {}, &Candidate::score);
    for (Candidate& candidate : found) {
      const auto repeats = [&](const Candidate& other) { return are_alike(other, candidate); };
      if (std::ranges::none_of(candidates_, repeats)) candidates_.push_back(std::move(candidate));
    }
  }

  void note_scores(const StrideChoices& choices, const Candidate& candidate) {
    least_score_ = std::min(least_score_, candidate.score);
    std::map<int64_t, double> scores;
    auto nearest = choices.begin();
    for (const LayerEstimate& layer : candidate.estimated.layers) {
      const auto distance = [&](auto choice) { return std::abs(choice->first - layer.source); };
      while (std::next(nearest) != choices.end() &&
             distance(std::next(nearest)) < distance(nearest))
        ++nearest;
      scores[nearest->first] += layer.cycles + weights_.usual * layer.energy_pj;
    }
    for (const auto& [source, choice] : choices) {
      ScoredChoice& best = best_choices_[source];
      if (scores[source] < best.score) best = {choice, scores[source]};
    }
  }

  const Graph& unlowered_;
  const Pinned& pinned_;
  Objective objective_;
  EnergyWeights weights_;
  PlanCaches plan_caches_;
  const Machine& machine_;
  KnownGroups known_groups_;
  std::vector<Candidate> candidates_;
  std::map<int64_t, ScoredChoice> best_choices_;  ///< By source.
  double least_score_ = kForever;                 ///< Of a uniform choice.
  std::optional<Estimated> first_alone_;  ///< The best on one core, under the first lowering.
  std::exception_ptr first_misfit_;
};

}  // namespace

std::vector<Candidate> search_candidates(const Graph& unlowered, Graph first,
                                         const std::vector<StrideChoices>& uniform,
                                         const Pinned& pinned, const Request& request) {
  CandidateSearch search(unlowered, pinned, request);
  search.add(uniform.front(), std::move(first));
  for (const StrideChoices& choices : std::span(uniform).subspan(1)) search.add(choices);
  search.add_mix();
  return std::move(search).in_order();
}

}  // namespace stridesim::compiler
