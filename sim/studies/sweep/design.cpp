#include "studies/sweep/design.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "isa/cost/area.hpp"
#include "isa/cost/prices.hpp"
#include "runner/energy.hpp"
#include "runner/rates.hpp"

namespace stridesim::studies::sweep {
namespace {

void correct(Choices& choices, Estimates estimates) {
  const double power = correction(kPowerError, estimates);
  const double time = correction(kTimeError, estimates);
  choices.area_mm2 *= correction(kAreaError, estimates);
  choices.idle_watts *= power;
  for (std::vector<Performance>& runs : choices.runs) {
    for (Performance& run : runs) {
      run.time_ms *= time;
      run.fps /= time;
      run.watts *= power;
      run.energy_mj *= power * time;
    }
  }
}

void add_margin(Design& design, const Margin& margin) {
  design.margins.push_back(margin);
  design.rank.worst_miss = std::max(design.rank.worst_miss, margin.factor());
}

void add_margins_of_run(Design& design, const Performance& run, const Goal& goal) {
  // A network with nothing to compute has no rate, and is fast enough.
  if (goal.min_fps && run.time_ms > 0)
    add_margin(design, {Requirement::min_fps, run.workload, run.fps, *goal.min_fps});
  if (goal.max_watts)
    add_margin(design, {Requirement::max_watts, run.workload, run.watts, *goal.max_watts});
}

void add_use_case(Design& design, double idle_watts, const Goal& goal) {
  for (const Performance& run : design.workloads) {
    design.duty += goal.rates[run.workload] * run.time_ms / 1e3;
    design.busy_watts += goal.rates[run.workload] * run.energy_mj / 1e3;
  }
  design.average_watts = design.busy_watts + std::max(1 - design.duty, 0.0) * idle_watts;
  add_margin(design, {Requirement::max_duty, {}, design.duty, 1});
  if (goal.max_average_watts) {
    add_margin(design,
               {Requirement::max_average_watts, {}, design.average_watts, *goal.max_average_watts});
  }
}

std::array<double, 3> cost_of(const Design& design, Criterion criterion) {
  PerEnum<Criterion, double> figures;
  figures[Criterion::area] = design.area_mm2;
  figures[Criterion::watts] = design.most_watts();
  figures[Criterion::average_watts] = design.average_watts;
  for (const Performance& run : design.workloads) {
    figures[Criterion::energy] += run.energy_mj;
    figures[Criterion::time] += run.time_ms;
  }
  return {figures[criterion], figures[Criterion::time], design.area_mm2};
}

/// Without the limit on area, which no choice of runs can help to meet.
Design design_with(std::vector<Performance> runs, const Choices& choices, const Goal& goal) {
  Design design{.area_mm2 = choices.area_mm2, .workloads = std::move(runs)};
  for (const Performance& run : design.workloads) add_margins_of_run(design, run, goal);
  if (!goal.rates.empty()) add_use_case(design, choices.idle_watts, goal);
  design.rank.cost = cost_of(design, goal.minimise);
  design.rank.design = choices.design;
  return design;
}

Design choose_apart(const Choices& choices, const Goal& goal) {
  const auto rank_alone = [&](const Performance& run) {
    return design_with({run}, choices, goal).rank;
  };
  std::vector<Performance> best;
  best.reserve(choices.runs.size());
  for (const std::vector<Performance>& runs : choices.runs)
    best.push_back(*std::ranges::min_element(runs, {}, rank_alone));
  return design_with(std::move(best), choices, goal);
}

/// Runs for the first few workloads.
struct Partial {
  Design design;
  std::array<double, 6> burdens;  ///< All that its final rank depends on. Less is never worse.

  Partial(Design so_far, double idle_watts) : design(std::move(so_far)) {
    double worst_of_a_run = 1;
    for (const Margin& margin : design.margins) {
      if (margin.workload) worst_of_a_run = std::max(worst_of_a_run, margin.factor());
    }
    burdens = {worst_of_a_run,      design.duty,
               design.busy_watts,   design.busy_watts - design.duty * idle_watts,
               design.rank.cost[0], design.rank.cost[1]};
  }

  bool dominates(const Partial& other) const {
    return std::ranges::equal(burdens, other.burdens, std::less_equal());
  }
};

void add_to_front(std::vector<Partial>& front, Partial partial) {
  if (std::ranges::any_of(front, [&](const Partial& other) { return other.dominates(partial); }))
    return;
  std::erase_if(front, [&](const Partial& other) { return partial.dominates(other); });
  front.push_back(std::move(partial));
}

/// A multiple-choice knapsack, solved exactly by keeping the Pareto front of partial choices.
Design choose_together(const Choices& choices, const Goal& goal) {
  std::vector<Partial> front{{Design(), 0}};
  for (const std::vector<Performance>& runs : choices.runs) {
    for (const Partial& partial : std::exchange(front, {})) {
      for (const Performance& run : runs) {
        std::vector<Performance> longer = partial.design.workloads;
        longer.push_back(run);
        add_to_front(front, {design_with(std::move(longer), choices, goal), choices.idle_watts});
      }
    }
  }
  const auto rank = [](const Partial& whole) { return whole.design.rank; };
  return std::ranges::min_element(front, {}, rank)->design;
}

}  // namespace

Performance performance_of(const Point& point, const runner::Counters& total) {
  const runner::Rates rates = runner::rates_of(total, point.hardware);
  return {.workload = point.workload,
          .lowering = point.lowering,
          .objective = point.objective,
          .time_ms = rates.time_ms,
          .fps = rates.fps,
          .watts = rates.watts,
          .energy_mj = runner::estimate_energy(total, point.hardware).total_pj() / 1e9};
}

Choices::Choices(const Sweep& sweep, const Point& point)
    : design(sweep.design_of(point.index)),
      area_mm2(isa::estimate_area_mm2(point.hardware)),
      idle_watts(isa::idle_watts(point.hardware)) {}

double Design::least_fps() const {
  return std::ranges::max_element(workloads, {}, &Performance::time_ms)->fps;
}

double Design::most_watts() const {
  return std::ranges::max_element(workloads, {}, &Performance::watts)->watts;
}

std::vector<Margin> Design::misses() const {
  std::vector<Margin> missed;
  std::ranges::copy_if(margins, std::back_inserter(missed), &Margin::is_miss);
  return missed;
}

std::vector<Margin> Design::least_margins() const {
  std::vector<Margin> least;
  for (const Margin& margin : margins) {
    const auto known = std::ranges::find(least, margin.requirement, &Margin::requirement);
    if (known == least.end()) {
      least.push_back(margin);
    } else if (margin.factor() > known->factor()) {
      *known = margin;
    }
  }
  return least;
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

Design best_design(Choices choices, const Goal& goal, Estimates estimates) {
  correct(choices, estimates);
  Design design = goal.rates.empty() ? choose_apart(choices, goal) : choose_together(choices, goal);
  if (goal.max_area_mm2)
    add_margin(design, {Requirement::max_area_mm2, {}, design.area_mm2, *goal.max_area_mm2});
  return design;
}

}  // namespace stridesim::studies::sweep
