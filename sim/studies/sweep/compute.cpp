#include "studies/sweep/compute.hpp"

#include <set>

#include "runner/processes.hpp"
#include "runner/result_json.hpp"
#include "studies/inputs.hpp"
#include "studies/run.hpp"

namespace stridesim::studies::sweep {
namespace {

// Points are listed this many at a time, so that memory does not grow with the sweep.
constexpr std::size_t kBatchPoints = 512;

/// Calls `visit` for each of the shard's points with the runs that it still needs.
void for_each_point(const Sweep& sweep, const Store& store, Shard shard,
                    const std::function<void(const Point&, const std::vector<Point>&)>& visit) {
  for (int64_t index = 0; index < sweep.point_count(); ++index) {
    if (index / std::ssize(sweep.lowerings) % shard.count != shard.index) continue;
    const Point point = sweep.point(index);
    std::vector<Point> runs{point};
    if (sweep.reference) runs.push_back(sweep.reference_for(runs.front()));
    std::erase_if(runs, [&](const Point& run) { return store.find(run).is_final(); });
    visit(point, runs);
  }
}

std::string simulate(const Sweep& sweep, const graph::Graph& network, const Point& point) {
  runner::RunOptions options;
  if (sweep.with_values && compiler::has_values(network, point.hardware, sweep.precision)) {
    options.inputs = make_inputs(network, {}, kDefaultSeed);
  }
  const isa::Program program =
      build_program(network, {point.hardware, point.lowering, sweep.precision});
  return runner::serialise(
      {.total = runner::simulate_here(program, point.hardware, options).total});
}

Record record_of(const runner::Outcome& outcome) {
  using Ending = runner::Outcome::Status;
  if (outcome.status == Ending::done)
    return {Status::ok, "", runner::deserialise(outcome.text).total};
  if (outcome.status == Ending::timed_out) return {Status::timed_out, outcome.text};
  // Another machine, or a quieter hour, may have the memory that this run lacked.
  const bool refused =
      outcome.status == Ending::refused && !outcome.text.starts_with("out of memory");
  return {refused ? Status::infeasible : Status::crashed, outcome.text};
}

}  // namespace

Census take_census(const Sweep& sweep, const Store& store, Shard shard) {
  Census census;
  for_each_point(sweep, store, shard, [&](const Point& point, const std::vector<Point>& runs) {
    ++census.points;
    if (!point.invalid.empty() && census.invalid++ == 0) census.first_invalid = point.invalid;
    census.finished += runs.empty() ? 1 : 0;
  });
  return census;
}

void compute(const Sweep& sweep, const std::vector<graph::Graph>& networks, const Store& store,
             const ComputeOptions& options) {
  const Census census = take_census(sweep, store, options.shard);
  std::vector<Point> batch;
  std::set<std::string> keys;
  double batch_points = 0;
  double points_done = 0;

  const auto finish = [&](int64_t job, const runner::Outcome& outcome) {
    store.save(batch[job], record_of(outcome));
    points_done += batch_points / static_cast<double>(batch.size());
    if (options.progress)
      options.progress(points_done / static_cast<double>(census.points - census.finished));
  };
  const auto run_batch = [&] {
    runner::run_in_processes(
        std::ssize(batch),
        [&](int64_t job) { return simulate(sweep, networks[batch[job].workload], batch[job]); },
        finish, {options.workers, static_cast<double>(sweep.timeout_seconds)});
    batch.clear();
    keys.clear();
    batch_points = 0;
  };
  for_each_point(sweep, store, options.shard,
                 [&](const Point& /*point*/, const std::vector<Point>& runs) {
                   batch_points += runs.empty() ? 0 : 1;
                   for (const Point& run : runs) {
                     if (keys.insert(store.key_of(run)).second) batch.push_back(run);
                   }
                   if (batch.size() >= kBatchPoints) run_batch();
                 });
  run_batch();
}

}  // namespace stridesim::studies::sweep
