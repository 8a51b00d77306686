#include "studies/sweep/compute.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <stdexcept>

#include "base/reads.hpp"
#include "runner/processes.hpp"
#include "runner/result_json.hpp"
#include "studies/inputs.hpp"
#include "studies/run.hpp"
#include "studies/sweep/bounds.hpp"

namespace stridesim::studies::sweep {
namespace {

// Points are set up this many at a time, since each holds a whole hardware description.
constexpr std::size_t kBatchPoints = 512;

/// What some points need and is not yet `tried`, which gains those runs' keys.
std::vector<Point> runs_to_try(const Sweep& sweep, const Store& store,
                               std::span<const int64_t> points, std::set<std::string>& tried) {
  std::set<std::vector<int64_t>> groups;
  for (const int64_t index : points) groups.insert(judged_with(sweep, index));
  std::vector<Point> runs;
  for (const std::vector<int64_t>& group : groups) {
    for (const Chosen& chosen : choose_runs(sweep, store, group)) {
      for (const Point& run : runs_needed(sweep, store, chosen)) {
        if (tried.insert(store.key_of(run)).second) runs.push_back(run);
      }
    }
  }
  return runs;
}

runner::Result result_at(const Sweep& sweep, const graph::Graph& network, const Point& point) {
  runner::RunOptions options;
  if (sweep.with_values && compiler::has_values(network, point.hardware, sweep.precision)) {
    options.inputs = make_inputs(network, {}, kDefaultSeed);
  }
  std::vector<std::string> warnings;
  const Built built =
      build(network, {.hardware = point.hardware,
                      .lowering = point.lowering,
                      .precision = sweep.precision,
                      .warn = [&](const std::string& warning) { warnings.push_back(warning); },
                      .with_trials = sweep.with_trials,
                      .objective = point.objective});
  runner::Result result = simulate_here(built, point.hardware, options);
  result.warnings.insert(result.warnings.begin(), warnings.begin(), warnings.end());
  result.lower_bound_cycles = least_counters(built.program, point).cycles;
  return result;
}

/// A file that changes or fails is no fault of the point's. That must not travel as an Error, which
/// would be stored as a refusal, or taken by the compiler for a schedule that does not fit.
std::string simulate(const Sweep& sweep, const Workload& workload, const Point& point) {
  const graph::Graph network = network_at(workload, point.sizes);
  runner::Result kept;
  const auto give_up = [](const Error& failure) { throw std::runtime_error(failure.what()); };
  observe_reads({.on_failure = give_up}, [&] {
    const runner::Result result = result_at(sweep, network, point);
    kept.total = result.total;
    kept.warnings = result.warnings;
    kept.lower_bound_cycles = result.lower_bound_cycles;
  });
  return runner::serialise(kept);
}

Status status_of(const runner::Outcome& outcome) {
  using Ending = runner::Outcome::Status;
  if (outcome.status == Ending::done) return Status::ok;
  if (outcome.status == Ending::timed_out) return Status::timed_out;
  // Another machine, or a quieter hour, may have the memory or the processes.
  const bool follows_from_point =
      outcome.status == Ending::refused && outcome.grounds.kind != RefusalKind::host;
  return follows_from_point ? Status::infeasible : Status::crashed;
}

Record record_of(const runner::Outcome& outcome, const Sweep& sweep, const graph::Graph& network,
                 const Point& point) {
  const Status status = status_of(outcome);
  if (status != Status::ok) return {status, outcome.text};
  const runner::Result result = runner::deserialise(outcome.text);
  return {status,          "",
          result.total,    assumptions_of(network, point.hardware, sweep.precision),
          result.warnings, result.lower_bound_cycles};
}

void run_and_store(const Sweep& sweep, const std::vector<Workload>& workloads, const Store& store,
                   const std::vector<Point>& runs, int64_t workers,
                   const std::function<void()>& after_each) {
  const auto workload = [&](int64_t job) -> const Workload& {
    return workloads[runs[job].workload];
  };
  runner::run_in_processes(
      std::ssize(runs), [&](int64_t job) { return simulate(sweep, workload(job), runs[job]); },
      [&](int64_t job, const runner::Outcome& outcome) {
        store.save(runs[job], record_of(outcome, sweep, workload(job).network, runs[job]));
        after_each();
      },
      {workers, static_cast<double>(sweep.timeout_seconds)});
}

}  // namespace

void compute(const Sweep& sweep, const std::vector<Workload>& workloads, const Store& store,
             const Census& census, const ComputeOptions& options) {
  const std::span<const int64_t> points = census.unfinished;
  for (std::size_t first = 0; first < points.size(); first += kBatchPoints) {
    const auto batch = points.subspan(first, std::min(kBatchPoints, points.size() - first));
    auto done = static_cast<double>(first);
    std::set<std::string> tried;
    for (std::vector<Point> runs; !(runs = runs_to_try(sweep, store, batch, tried)).empty();) {
      // Progress keeps half of what is left for the runs that these may call for.
      const double left = static_cast<double>(first + batch.size()) - done;
      const double step =
          left / (sweep.chooses_objectives() ? 2 : 1) / static_cast<double>(runs.size());
      run_and_store(sweep, workloads, store, runs, options.workers, [&] {
        done += step;
        if (options.progress) options.progress(done / static_cast<double>(points.size()));
      });
    }
  }
}

}  // namespace stridesim::studies::sweep
