#pragma once

#include <optional>
#include <vector>

#include "studies/sweep/store.hpp"

// Which design of a sweep meets its goal. A design is one step of every axis.
namespace stridesim::studies::sweep {

/// How a design does on one workload, with the lowering and the objective that serve the goal best.
struct Performance {
  Lowering lowering = Lowering::automatic;
  Objective objective = Objective::cycles;
  double time_ms = 0;
  double fps = 0;
  double watts = 0;
  double energy_mj = 0;
  std::vector<std::string> assumptions;
};

enum class Requirement { min_fps, max_watts, max_area_mm2 };
constexpr auto names_of(Requirement /*tag*/) {
  return spelled("min_fps", "max_watts", "max_area_mm2");
}

struct Miss {
  Requirement requirement = Requirement::min_fps;
  std::optional<std::size_t> workload;  ///< None for the area.
  double value = 0;
  double limit = 0;

  /// How many times too slow or too large it is.
  double factor() const {
    return requirement == Requirement::min_fps ? limit / value : value / limit;
  }
};

struct Design {
  std::vector<std::string> values;  ///< Of Sweep::keys().
  double area_mm2 = 0;
  std::vector<Performance> workloads;
  std::vector<Miss> misses;

  double least_fps() const;
  double most_watts() const;
  /// What its figures take on trust, on any workload.
  std::vector<std::string> assumptions() const;
};

struct GoalDecision {
  int64_t designs = 0;
  int64_t meeting = 0;
  int64_t unfinished = 0;  ///< Those with a point that crashed, timed out or was never run.
  /// The best few that meet the goal, best first. If none does, the one whose worst miss is least.
  /// Empty if no design runs every workload.
  std::vector<Design> leaders;
};

/// The run whose figures stand for a point.
struct Chosen {
  Point point;  ///< With that run's objective.
  Record record;
  std::optional<Record> lacking;  ///< Of a run for energy that could do better, and has no result.
};

/// If the sweep chooses objectives, the run for energy where that serves the goal better. It is
/// looked for only if it could, so the choice does not depend on what else the store holds.
Chosen choose_run(const Sweep& sweep, const Store& store, const Point& point);

/// The sweep must have a goal.
GoalDecision decide(const Sweep& sweep, const Store& store);

}  // namespace stridesim::studies::sweep
