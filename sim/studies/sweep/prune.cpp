#include "studies/sweep/prune.hpp"

#include <algorithm>

#include "runner/processes.hpp"
#include "runner/result_json.hpp"
#include "studies/sweep/bounds.hpp"
#include "studies/sweep/ranking.hpp"

namespace stridesim::studies::sweep {
namespace {

// A round's size must not depend on the workers. It starts at a small share of the designs and
// grows with the work done, which keeps many workers busy and wastes little.
constexpr int64_t kDesignsPerFirstRun = 200;
constexpr int64_t kFirstBounds = 16;

class Pruner {
 public:
  Pruner(const Sweep& sweep, const std::vector<Workload>& workloads, const Store& store,
         const ComputeOptions& options)
      : sweep_(sweep),
        goal_(sweep.goal.value()),
        workloads_(workloads),
        store_(store),
        options_(options),
        designs_(sweep.design_count()) {}

  Pruning run() {
    const std::vector<runner::Counters> unknown(workloads_.size());
    for (int64_t design = 0; design < std::ssize(designs_); ++design) set_bounds(design, unknown);
    while (advance(Estimates::right, kLargest)) {
    }
    for (const Estimates estimates : {Estimates::too_low, Estimates::too_high}) {
      while (advance(estimates, std::ssize(designs_) / 4 - computed_)) {
      }
    }
    return outcome();
  }

 private:
  struct Prospect {
    PerEnum<Estimates, Rank> bounds;
    bool knows_work = false;  ///< Until then, its bounds follow from the hardware alone.
    bool is_kept = false;
  };

  Point point_of(int64_t design, std::size_t workload) const {
    return sweep_.point(sweep_.points_of(design)[workload * sweep_.lowerings.size()]);
  }

  void set_bounds(int64_t design, std::span<const runner::Counters> by_workload) {
    Point point = point_of(design, 0);
    if (!point.invalid.empty()) designs_[design].is_kept = true;  // It needs no run.
    Choices choices(sweep_, point);
    for (; point.workload < by_workload.size(); ++point.workload)
      choices.runs.push_back({least_performance(point, by_workload[point.workload])});
    for (const Estimates estimates : all_of<Estimates>())
      designs_[design].bounds[estimates] = best_design(choices, goal_, estimates).rank;
  }

  /// Those that could change the answer, the most promising first.
  std::vector<int64_t> contenders(Estimates estimates) const {
    const Ranking& ranking = rankings_[estimates];
    const auto bound = [&](int64_t design) { return designs_[design].bounds[estimates]; };
    std::vector<int64_t> open;
    for (int64_t design = 0; design < std::ssize(designs_); ++design) {
      if (designs_[design].is_kept) continue;
      if (estimates == Estimates::right ? ranking.could_lead(bound(design))
                                        : ranking.could_win(bound(design)))
        open.push_back(design);
    }
    std::ranges::sort(open, {}, bound);
    return open;
  }

  /// One round, which tightens bounds or computes up to `most` designs. False if it can do neither.
  bool advance(Estimates estimates, int64_t most) {
    std::vector<int64_t> open = contenders(estimates);
    const auto first = [&](int64_t count) {
      return std::span(open).first(std::clamp<int64_t>(count, 0, std::ssize(open)));
    };
    const auto knows_work = [&](int64_t design) { return designs_[design].knows_work; };
    const int64_t round = 1 + std::ssize(designs_) / kDesignsPerFirstRun + computed_ / 3;
    if (!std::ranges::all_of(first(round), knows_work)) {
      std::erase_if(open, knows_work);
      tighten(first(kFirstBounds + tightened_ / 2));
      return true;
    }
    const std::span<const int64_t> next = first(std::min(round, most));
    compute_designs(next);
    return !next.empty();
  }

  /// A job that fails leaves its bounds at 0, and the run then gives the reason.
  void tighten(std::span<const int64_t> designs) {
    const std::size_t each = workloads_.size();
    std::vector<runner::Counters> least(designs.size() * each);
    runner::run_in_processes(
        std::ssize(least),
        [&](int64_t job) {
          runner::Result kept;
          kept.total = least_counters(sweep_, workloads_[job % each],
                                      point_of(designs[job / each], job % each));
          return runner::serialise(kept);
        },
        [&](int64_t job, const runner::Outcome& outcome) {
          if (outcome.status == runner::Outcome::Status::done)
            least[job] = runner::deserialise(outcome.text).total;
        },
        {options_.workers, static_cast<double>(sweep_.timeout_seconds)});
    for (std::size_t i = 0; i < designs.size(); ++i) {
      set_bounds(designs[i], std::span(least).subspan(i * each, each));
      designs_[designs[i]].knows_work = true;
    }
    tightened_ += std::ssize(designs);
  }

  void compute_designs(std::span<const int64_t> designs) {
    compute(sweep_, workloads_, store_, census_of_designs(sweep_, store_, designs),
            {options_.workers});
    for (const int64_t design : designs) {
      designs_[design].is_kept = true;
      const std::optional<Choices> choices = find_design(sweep_, store_, design).choices;
      if (!choices) continue;
      for (const Estimates estimates : all_of<Estimates>())
        rankings_[estimates].offer(best_design(*choices, goal_, estimates));
    }
    computed_ += std::ssize(designs);
    if (options_.progress) options_.progress(as_real(computed_) / as_real(std::ssize(designs_)));
  }

  Pruning outcome() const {
    using Fate = Pruning::Fate;
    Pruning pruning;
    for (const Prospect& design : designs_) {
      const Rank& bound = design.bounds[Estimates::right];
      const Fate if_left_out = bound.meets_goal() ? Fate::beaten : Fate::misses;
      pruning.fates.push_back(design.is_kept ? Fate::kept : if_left_out);
      if (pruning.fates.back() == Fate::beaten)
        pruning.best_beaten = std::min(bound, pruning.best_beaten.value_or(bound));
    }
    for (const Estimates estimates : all_of<Estimates>())
      pruning.is_open[estimates] = !contenders(estimates).empty();
    return pruning;
  }

  const Sweep& sweep_;
  const Goal& goal_;
  const std::vector<Workload>& workloads_;
  const Store& store_;
  const ComputeOptions& options_;
  std::vector<Prospect> designs_;
  PerEnum<Estimates, Ranking> rankings_;
  int64_t tightened_ = 0;
  int64_t computed_ = 0;
};

}  // namespace

Pruning compute_pruned(const Sweep& sweep, const std::vector<Workload>& workloads,
                       const Store& store, const ComputeOptions& options) {
  return Pruner(sweep, workloads, store, options).run();
}

}  // namespace stridesim::studies::sweep
