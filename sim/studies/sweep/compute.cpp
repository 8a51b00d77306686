#include "studies/sweep/compute.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "runner/processes.hpp"
#include "runner/result_json.hpp"
#include "studies/inputs.hpp"
#include "studies/run.hpp"

namespace stridesim::studies::sweep {
namespace {

// Points are set up this many at a time, since each holds a whole hardware description.
constexpr std::size_t kBatchPoints = 512;

/// Those of a point and its reference that the store lacks.
std::vector<Point> runs_needed(const Sweep& sweep, const Store& store, const Point& point) {
  std::vector<Point> runs{point};
  if (sweep.reference) runs.push_back(sweep.reference_for(point));
  std::erase_if(runs, [&](const Point& run) { return store.find(run).is_final(); });
  return runs;
}

/// What some points need, with a reference that they share listed once.
std::vector<Point> runs_needed(const Sweep& sweep, const Store& store,
                               std::span<const int64_t> points) {
  std::vector<Point> runs;
  std::set<std::string> keys;
  for (const int64_t index : points) {
    for (const Point& run : runs_needed(sweep, store, sweep.point(index))) {
      if (keys.insert(store.key_of(run)).second) runs.push_back(run);
    }
  }
  return runs;
}

std::string simulate(const Sweep& sweep, const graph::Graph& network, const Point& point) {
  runner::RunOptions options;
  if (sweep.with_values && compiler::has_values(network, point.hardware, sweep.precision)) {
    options.inputs = make_inputs(network, {}, kDefaultSeed);
  }
  const isa::Program program = build_program(network, {.hardware = point.hardware,
                                                       .lowering = point.lowering,
                                                       .precision = sweep.precision,
                                                       .with_trials = sweep.with_trials});
  return runner::serialise(
      {.total = runner::simulate_here(program, point.hardware, options).total});
}

Record record_of(const runner::Outcome& outcome) {
  using Ending = runner::Outcome::Status;
  if (outcome.status == Ending::done)
    return {Status::ok, "", runner::deserialise(outcome.text).total};
  if (outcome.status == Ending::timed_out) return {Status::timed_out, outcome.text};
  // A lack of memory is not the point's fault: another machine, or a quieter hour, may have enough.
  return {outcome.status == Ending::refused ? Status::infeasible : Status::crashed, outcome.text};
}

}  // namespace

Census take_census(const Sweep& sweep, const Store& store, Shard shard) {
  Census census;
  for (int64_t index = 0; index < sweep.point_count(); ++index) {
    if (index / std::ssize(sweep.lowerings) % shard.count != shard.index) continue;
    const Point point = sweep.point(index);
    ++census.points;
    if (!point.invalid.empty() && census.invalid++ == 0) census.first_invalid = point.invalid;
    if (!runs_needed(sweep, store, point).empty()) census.unfinished.push_back(index);
  }
  return census;
}

void compute(const Sweep& sweep, const std::vector<graph::Graph>& networks, const Store& store,
             const Census& census, const ComputeOptions& options) {
  const std::span<const int64_t> points = census.unfinished;
  double share_done = 0;
  for (std::size_t first = 0; first < points.size(); first += kBatchPoints) {
    const auto batch = points.subspan(first, std::min(kBatchPoints, points.size() - first));
    const std::vector<Point> runs = runs_needed(sweep, store, batch);
    runner::run_in_processes(
        std::ssize(runs),
        [&](int64_t job) { return simulate(sweep, networks[runs[job].workload], runs[job]); },
        [&](int64_t job, const runner::Outcome& outcome) {
          store.save(runs[job], record_of(outcome));
          share_done +=
              static_cast<double>(batch.size()) / static_cast<double>(runs.size() * points.size());
          if (options.progress) options.progress(share_done);
        },
        {options.workers, static_cast<double>(sweep.timeout_seconds)});
  }
}

}  // namespace stridesim::studies::sweep
