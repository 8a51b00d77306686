#include "studies/sweep/decision.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "isa/cost/area.hpp"
#include "runner/energy.hpp"
#include "runner/rates.hpp"
#include "studies/noise.hpp"

namespace stridesim::studies::sweep {
namespace {

// The best, and three runners-up.
constexpr std::size_t kMostLeaders = 4;

void add_misses(Design& design, const Goal& goal, const Performance& performance,
                std::size_t workload) {
  // A network with nothing to compute has no rate, and is fast enough.
  if (goal.min_fps && performance.time_ms > 0 && performance.fps < *goal.min_fps)
    design.misses.push_back({Requirement::min_fps, workload, performance.fps, *goal.min_fps});
  if (goal.max_watts && performance.watts > *goal.max_watts)
    design.misses.push_back({Requirement::max_watts, workload, performance.watts, *goal.max_watts});
}

double worst_miss(const Design& design) {
  double factor = 1;
  for (const Miss& miss : design.misses) factor = std::max(factor, miss.factor());
  return factor;
}

/// The less the better: the criterion, then the time and the area.
std::array<double, 3> cost_of(const Design& design, Criterion criterion) {
  PerEnum<Criterion, double> figures;
  figures[Criterion::area] = design.area_mm2;
  figures[Criterion::watts] = design.most_watts();
  for (const Performance& performance : design.workloads) {
    figures[Criterion::energy] += performance.energy_mj;
    figures[Criterion::time] += performance.time_ms;
  }
  return {figures[criterion], figures[Criterion::time], design.area_mm2};
}

bool is_better(const Design& a, const Design& b, const Goal& goal) {
  return std::pair(worst_miss(a), cost_of(a, goal.minimise)) <
         std::pair(worst_miss(b), cost_of(b, goal.minimise));
}

/// One run as a design of its own, without the area, which no run changes.
Design design_of(const Point& point, const Record& record, const Goal& goal) {
  const runner::Rates rates = runner::rates_of(record.total, point.hardware);
  const double energy_mj = runner::estimate_energy(record.total, point.hardware).total_pj() / 1e9;
  Design alone{.workloads = {{point.lowering, point.objective, rates.time_ms, rates.fps,
                              rates.watts, energy_mj, record.assumptions}}};
  add_misses(alone, goal, alone.workloads[0], point.workload);
  return alone;
}

/// Whether the lower bound leaves room for a schedule that reaches `min_fps`.
bool could_reach(double min_fps, const Record& record, const isa::Hardware& hardware) {
  return as_real(record.lower_bound_cycles) * min_fps <= hardware.clock_mhz * 1e6;
}

/// A schedule for energy has the same area as the one `for_cycles`, and any other figure may be
/// better: even its speed, since the compiler's estimate errs.
bool energy_could_help(const Chosen& for_cycles, const Goal& goal) {
  const isa::Hardware& hardware = for_cycles.point.hardware;
  PerEnum<Requirement, double> factors;
  for (const Miss& miss : design_of(for_cycles.point, for_cycles.record, goal).misses)
    factors[miss.requirement] = miss.factor();
  const double speed_factor = factors[Requirement::min_fps];
  const double area_factor =
      goal.max_area_mm2 ? isa::estimate_area_mm2(hardware) / *goal.max_area_mm2 : 0;
  if (factors[Requirement::max_watts] > std::max(speed_factor, area_factor)) return true;
  if (speed_factor == 0) return goal.minimise != Criterion::area;
  return speed_factor > area_factor &&
         could_reach(goal.min_fps.value(), for_cycles.record, hardware);
}

class Judge {
 public:
  Judge(const Sweep& sweep, const Store& store)
      : sweep_(sweep), store_(store), goal_(sweep.goal.value()) {
    decision_.designs =
        sweep.point_count() / std::ssize(sweep.workloads) / std::ssize(sweep.lowerings);
  }

  GoalDecision run() {
    for (int64_t index = 0; index < decision_.designs; ++index) {
      is_unfinished_ = false;
      std::optional<Design> design = design_at(index);
      if (is_unfinished_) ++decision_.unfinished;
      if (design) offer(*std::move(design));
    }
    if (decision_.meeting == 0 && !near_.empty()) {
      decision_.leaders = {
          *std::ranges::min_element(near_, {}, [&](const Design& design) { return cost(design); })};
    }
    return decision_;
  }

 private:
  std::array<double, 3> cost(const Design& design) const { return cost_of(design, goal_.minimise); }

  Point point_at(int64_t design, std::size_t workload, int64_t lowering) const {
    const int64_t designs_before = static_cast<int64_t>(workload) * decision_.designs + design;
    return sweep_.point(designs_before * std::ssize(sweep_.lowerings) + lowering);
  }

  /// None if no lowering ran.
  std::optional<Performance> best_performance(int64_t design, std::size_t workload) {
    std::optional<Design> best;
    for (int64_t lowering = 0; lowering < std::ssize(sweep_.lowerings); ++lowering) {
      const auto [point, record, lacking] =
          choose_run(sweep_, store_, point_at(design, workload, lowering));
      is_unfinished_ = is_unfinished_ || !record.is_final() || lacking;
      if (record.status != Status::ok) continue;
      Design alone = design_of(point, record, goal_);
      if (!best || is_better(alone, *best, goal_)) best = std::move(alone);
    }
    return best ? std::optional(best->workloads[0]) : std::nullopt;
  }

  /// None unless it ran every workload.
  std::optional<Design> design_at(int64_t index) {
    const Point point = point_at(index, 0, 0);
    Design design{point.values, isa::estimate_area_mm2(point.hardware)};
    for (std::size_t workload = 0; workload < sweep_.workloads.size(); ++workload) {
      const std::optional<Performance> performance = best_performance(index, workload);
      if (!performance) continue;  // The other workloads may yet lack points.
      design.workloads.push_back(*performance);
      add_misses(design, goal_, *performance, workload);
    }
    if (design.workloads.size() < sweep_.workloads.size()) return std::nullopt;
    if (goal_.max_area_mm2 && design.area_mm2 > *goal_.max_area_mm2)
      design.misses.push_back(
          {Requirement::max_area_mm2, {}, design.area_mm2, *goal_.max_area_mm2});
    return design;
  }

  void offer(Design design) {
    if (!design.misses.empty()) return offer_near(std::move(design));
    ++decision_.meeting;
    std::vector<Design>& leaders = decision_.leaders;
    const auto place = std::ranges::find_if(
        leaders, [&](const Design& leader) { return is_better(design, leader, goal_); });
    leaders.insert(place, std::move(design));
    if (leaders.size() > kMostLeaders) leaders.pop_back();
  }

  /// Misses within the noise of the least are equal, so that a large design is not nearest by luck.
  void offer_near(Design design) {
    const auto covers = [&](const Design& a, const Design& b) {
      const double gap = worst_miss(b) / worst_miss(a);
      return gap > 1 + kNoiseShare || (gap >= 1 && cost(a) <= cost(b));
    };
    if (std::ranges::any_of(near_, [&](const Design& other) { return covers(other, design); }))
      return;
    std::erase_if(near_, [&](const Design& other) { return covers(design, other); });
    near_.push_back(std::move(design));
  }

  const Sweep& sweep_;
  const Store& store_;
  const Goal& goal_;
  GoalDecision decision_;
  std::vector<Design> near_;  ///< Those that miss the goal, and may yet be the nearest.
  bool is_unfinished_ = false;
};

}  // namespace

double Design::least_fps() const {
  return std::ranges::max_element(workloads, {}, &Performance::time_ms)->fps;
}

double Design::most_watts() const {
  return std::ranges::max_element(workloads, {}, &Performance::watts)->watts;
}

std::vector<std::string> Design::assumptions() const {
  std::vector<std::string> all;
  for (const Performance& performance : workloads) {
    for (const std::string& assumption : performance.assumptions) {
      if (std::ranges::count(all, assumption) == 0) all.push_back(assumption);
    }
  }
  return all;
}

Chosen choose_run(const Sweep& sweep, const Store& store, const Point& point) {
  Chosen chosen{point, store.find(point)};
  if (!sweep.chooses_objectives() || chosen.record.status != Status::ok) return chosen;
  const Goal& goal = sweep.goal.value();
  if (!energy_could_help(chosen, goal)) return chosen;

  Chosen frugal{point};
  frugal.point.objective = Objective::energy;
  frugal.record = store.find(frugal.point);
  if (!frugal.record.is_final()) chosen.lacking = frugal.record;
  const bool wins =
      frugal.record.status == Status::ok && is_better(design_of(frugal.point, frugal.record, goal),
                                                      design_of(point, chosen.record, goal), goal);
  return wins ? frugal : chosen;
}

GoalDecision decide(const Sweep& sweep, const Store& store) { return Judge(sweep, store).run(); }

}  // namespace stridesim::studies::sweep
