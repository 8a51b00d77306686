#pragma once

#include <array>
#include <compare>
#include <optional>
#include <vector>

#include "runner/result.hpp"
#include "studies/sweep/definition.hpp"
#include "studies/sweep/estimate_errors.hpp"

// How one design stands to a goal. A design is one step of every axis.
namespace stridesim::studies::sweep {

/// How a design does on one workload, with one lowering and one objective.
struct Performance {
  std::size_t workload = 0;
  Lowering lowering = Lowering::automatic;
  Objective objective = Objective::cycles;
  double time_ms = 0;
  double fps = 0;
  double watts = 0;
  double energy_mj = 0;
  std::vector<std::string> assumptions;
};

Performance performance_of(const Point& point, const runner::Counters& total);

/// A design, and the ways in which it can run each workload.
struct Choices {
  /// The design of `point`, with no runs yet.
  Choices(const Sweep& sweep, const Point& point);

  int64_t design;
  double area_mm2;
  double idle_watts;
  std::vector<std::vector<Performance>> runs;  ///< A list for each workload. None is empty.
};

enum class Requirement { min_fps, max_watts, max_area_mm2, max_duty, max_average_watts };
constexpr auto names_of(Requirement /*tag*/) {
  return spelled("min_fps", "max_watts", "max_area_mm2", "max_duty", "max_average_watts");
}

/// A design's figure beside the goal's limit on it.
struct Margin {
  Requirement requirement = Requirement::min_fps;
  std::optional<std::size_t> workload;  ///< None for a limit on the whole design.
  double value = 0;
  double limit = 0;

  /// How many times too slow or too large it is.
  double factor() const {
    return requirement == Requirement::min_fps ? limit / value : value / limit;
  }
  bool is_miss() const { return factor() > 1; }

  /// What is to spare, as a share of the limit. It is negative for a miss.
  double share() const {
    return (requirement == Requirement::min_fps ? value - limit : limit - value) / limit;
  }
};

/// The less the better. No member falls when a time, an energy or a power rises, so the rank of
/// lower bounds on those is a lower bound on the rank.
struct Rank {
  double worst_miss = 1;         ///< A factor, which is 1 if the goal is met.
  std::array<double, 3> cost{};  ///< The criterion, then the time and the area.
  int64_t design = 0;

  bool meets_goal() const { return worst_miss == 1; }
  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 mistakes the implied 0 for a pointer.
  auto operator<=>(const Rank&) const = default;
};

struct Design {
  double area_mm2 = 0;
  std::vector<Performance> workloads;
  std::vector<Margin> margins;
  Rank rank;

  // These three need rates.
  double duty = 0;        ///< The share of the time in which it runs.
  double busy_watts = 0;  ///< The part of the average that the runs take.
  double average_watts = 0;

  double least_fps() const;
  double most_watts() const;
  std::vector<Margin> misses() const;
  /// The least on each requirement that the goal has.
  std::vector<Margin> least_margins() const;
  /// What its figures take on trust, on any workload.
  std::vector<std::string> assumptions() const;
};

/// With the run of each workload that serves the goal best. Under rates the workloads share the
/// design's time and power, so their runs are chosen together.
Design best_design(Choices choices, const Goal& goal, Estimates estimates = Estimates::right);

}  // namespace stridesim::studies::sweep
