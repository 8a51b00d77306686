#include "studies/sweep/runs.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace stridesim::studies::sweep {
namespace {

struct PointRuns {
  Point point;
  Record record;
  std::optional<Record> for_energy;  ///< If the goal calls for one.

  Point point_for_energy() const {
    Point other = point;
    other.objective = Objective::energy;
    return other;
  }

  void add_to(std::vector<Performance>& runs) const {
    const auto add = [&](const Point& run, const Record& result) {
      if (result.status != Status::ok) return;
      runs.push_back(performance_of(run, result.total));
      runs.back().assumptions = result.assumptions;
    };
    add(point, record);
    if (for_energy) add(point_for_energy(), *for_energy);
  }
};

/// None unless each of the points' workloads ran.
std::optional<Choices> choices_in(const Sweep& sweep, const std::vector<PointRuns>& points) {
  std::map<std::size_t, std::vector<Performance>> by_workload;
  for (const PointRuns& runs : points) runs.add_to(by_workload[runs.point.workload]);
  Choices choices(sweep, points.front().point);
  for (auto& [workload, runs] : by_workload) {
    if (runs.empty()) return std::nullopt;
    choices.runs.push_back(std::move(runs));
  }
  return choices;
}

/// The worst of each kind, or 0.
struct MissFactors {
  double speed = 0;
  double power = 0;
  double area = 0;

  explicit MissFactors(const Design& design) {
    PerEnum<Requirement, double> worst;
    for (const Margin& miss : design.misses())
      worst[miss.requirement] = std::max(worst[miss.requirement], miss.factor());
    speed = std::max(worst[Requirement::min_fps], worst[Requirement::max_duty]);
    power = std::max(worst[Requirement::max_watts], worst[Requirement::max_average_watts]);
    area = worst[Requirement::max_area_mm2];
  }
};

/// Whether the lower bounds leave room for schedules that are fast enough.
bool could_keep_up(const Sweep& sweep, std::vector<PointRuns> points) {
  for (PointRuns& runs : points) runs.record.total.cycles = runs.record.lower_bound_cycles;
  const Goal& goal = sweep.goal.value();
  const Goal speed_alone{.min_fps = goal.min_fps, .rates = goal.rates};
  return best_design(choices_in(sweep, points).value(), speed_alone).rank.meets_goal();
}

/// A schedule for energy has the same area as one `for_cycles`, and any other figure may be
/// better: even its speed, since the compiler's estimate errs.
bool energy_could_help(const Sweep& sweep, const std::vector<PointRuns>& for_cycles) {
  const std::optional<Choices> choices = choices_in(sweep, for_cycles);
  if (!choices) return false;
  const Goal& goal = sweep.goal.value();
  const MissFactors misses(best_design(*choices, goal));
  // The answer also names the winner if the estimates are too low, so that case needs it too.
  for (const MissFactors& each :
       {misses, MissFactors(best_design(*choices, goal, Estimates::too_low))}) {
    if (each.power > std::max(each.speed, each.area)) return true;
  }
  if (misses.speed == 0) return goal.minimise != Criterion::area;
  return misses.speed > misses.area && could_keep_up(sweep, for_cycles);
}

std::vector<PointRuns> find_runs(const Sweep& sweep, const Store& store,
                                 std::span<const int64_t> group) {
  std::vector<PointRuns> points;
  for (const int64_t index : group) {
    const Point point = sweep.point(index);
    points.push_back({point, store.find(point)});
  }
  if (!sweep.chooses_objectives() || !energy_could_help(sweep, points)) return points;
  for (PointRuns& runs : points) {
    if (runs.record.status == Status::ok) runs.for_energy = store.find(runs.point_for_energy());
  }
  return points;
}

/// The objective that serves best at a point, while the other workloads run as in `best`.
Objective objective_at(const Sweep& sweep, const PointRuns& runs, const Design& best) {
  Choices choices(sweep, runs.point);
  std::size_t own = 0;
  for (const Performance& run : best.workloads) {
    if (run.workload != runs.point.workload) {
      choices.runs.push_back({run});
    } else if (run.lowering == runs.point.lowering) {
      return run.objective;
    } else {
      own = choices.runs.size();
      runs.add_to(choices.runs.emplace_back());
    }
  }
  return best_design(choices, sweep.goal.value()).workloads[own].objective;
}

Chosen chosen_of(const Sweep& sweep, const PointRuns& runs, const std::optional<Design>& best) {
  Chosen chosen{runs.point, runs.record};
  if (!best) return chosen;
  if (runs.for_energy && !runs.for_energy->is_final()) chosen.lacking = runs.for_energy;
  if (runs.for_energy && objective_at(sweep, runs, *best) == Objective::energy)
    chosen = {runs.point_for_energy(), *runs.for_energy};
  chosen.serves_rates =
      sweep.has_rates() && best->workloads[runs.point.workload].lowering == runs.point.lowering;
  return chosen;
}

}  // namespace

std::vector<int64_t> judged_with(const Sweep& sweep, int64_t point) {
  return sweep.has_rates() ? sweep.points_of(sweep.design_of(point)) : std::vector{point};
}

std::vector<Chosen> choose_runs(const Sweep& sweep, const Store& store,
                                std::span<const int64_t> group) {
  const std::vector<PointRuns> points = find_runs(sweep, store, group);
  std::optional<Design> best;
  if (const auto choices = sweep.goal ? choices_in(sweep, points) : std::nullopt)
    best = best_design(*choices, sweep.goal.value());
  std::vector<Chosen> chosen;
  chosen.reserve(points.size());
  for (const PointRuns& runs : points) chosen.push_back(chosen_of(sweep, runs, best));
  return chosen;
}

Chosen choose_run(const Sweep& sweep, const Store& store, int64_t point) {
  const std::vector<int64_t> group = judged_with(sweep, point);
  return choose_runs(sweep, store, group)[std::ranges::find(group, point) - group.begin()];
}

std::vector<Point> runs_needed(const Sweep& sweep, const Store& store, const Chosen& chosen) {
  std::vector<Point> runs;
  if (!chosen.record.is_final()) runs.push_back(chosen.point);
  if (chosen.lacking) runs.emplace_back(chosen.point).objective = Objective::energy;
  if (sweep.reference) {
    const Point reference = sweep.reference_for(chosen.point);
    if (!store.find(reference).is_final()) runs.push_back(reference);
  }
  return runs;
}

StoredDesign find_design(const Sweep& sweep, const Store& store, int64_t design) {
  const std::vector<int64_t> indices = sweep.points_of(design);
  const std::size_t group_size = judged_with(sweep, indices.front()).size();
  std::vector<PointRuns> points;
  for (std::size_t first = 0; first < indices.size(); first += group_size) {
    std::ranges::move(find_runs(sweep, store, std::span(indices).subspan(first, group_size)),
                      std::back_inserter(points));
  }
  const auto is_unfinished = [](const PointRuns& runs) {
    return !runs.record.is_final() || (runs.for_energy && !runs.for_energy->is_final());
  };
  return {choices_in(sweep, points), std::ranges::any_of(points, is_unfinished)};
}

}  // namespace stridesim::studies::sweep
