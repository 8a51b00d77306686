#include "studies/sweep/decision.hpp"

#include <utility>

#include "studies/sweep/ranking.hpp"

namespace stridesim::studies::sweep {

GoalDecision decide(const Sweep& sweep, const Store& store, Pruning pruning) {
  GoalDecision decision{.designs = sweep.design_count()};
  PerEnum<Estimates, Ranking> rankings;
  for (int64_t design = 0; design < decision.designs; ++design) {
    if (pruning.has(design)) continue;
    const StoredDesign stored = find_design(sweep, store, design);
    if (stored.is_unfinished) ++decision.unfinished;
    if (!stored.choices) continue;
    for (const Estimates estimates : all_of<Estimates>())
      rankings[estimates].offer(best_design(*stored.choices, sweep.goal.value(), estimates));
  }
  for (const Estimates estimates : all_of<Estimates>()) {
    if (rankings[estimates].meeting() > 0 && !pruning.is_open[estimates])
      decision.winners[estimates] = rankings[estimates].leaders().front().rank.design;
  }
  decision.meeting = rankings[Estimates::right].meeting();
  decision.leaders = rankings[Estimates::right].leaders();
  if (const std::optional<Rank> unsure = pruning.best_beaten)
    std::erase_if(decision.leaders, [&](const Design& leader) { return *unsure < leader.rank; });
  decision.pruning = std::move(pruning);
  return decision;
}

}  // namespace stridesim::studies::sweep
