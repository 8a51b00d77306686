#pragma once

#include <optional>
#include <span>
#include <vector>

#include "studies/sweep/design.hpp"
#include "studies/sweep/store.hpp"

// Which of the stored runs count for a point, and for a design.
namespace stridesim::studies::sweep {

/// The run whose figures stand for a point.
struct Chosen {
  Point point;  ///< With that run's objective.
  Record record;
  std::optional<Record> lacking;  ///< Of a run for energy that could do better, and has no result.
  bool serves_rates = false;      ///< Whether its design takes this lowering to keep up with them.
};

/// The points whose runs are chosen together: all of the design's under rates, or else just one.
std::vector<int64_t> judged_with(const Sweep& sweep, int64_t point);

/// For each of such a group. If the sweep chooses objectives, it is the run for energy where that
/// serves the goal better. That is looked for only if it could, so the choice does not depend on
/// what else the store holds.
std::vector<Chosen> choose_runs(const Sweep& sweep, const Store& store,
                                std::span<const int64_t> group);
Chosen choose_run(const Sweep& sweep, const Store& store, int64_t point);

/// What the store lacks of a point and its reference. Their results may call for further runs: one
/// for energy, and then that one's reference.
std::vector<Point> runs_needed(const Sweep& sweep, const Store& store, const Chosen& chosen);

struct StoredDesign {
  std::optional<Choices> choices;  ///< None unless it ran every workload.
  bool is_unfinished = false;      ///< A run crashed, timed out or was never made.
};

StoredDesign find_design(const Sweep& sweep, const Store& store, int64_t design);

}  // namespace stridesim::studies::sweep
