#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/slurm.hpp"
#include "report/decision.hpp"
#include "report/layout.hpp"
#include "report/sweep.hpp"
#include "studies/sweep/decision.hpp"

namespace stridesim::cli {
namespace {

namespace sweeps = studies::sweep;

// A point takes a fraction of a second, and a cluster takes seconds to start a task.
constexpr int64_t kPointsPerTask = 200;

struct SweepArguments {
  std::string sweep;
  std::optional<std::string> out;
  std::optional<std::string> shard;
  std::optional<std::string> jobs;
  std::vector<std::string> sbatch;
  bool slurm = false;
  bool dry_run = false;
  bool json = false;

  std::vector<Option> options() {
    return {
        {"SWEEP", "", "A YAML file, - for standard input, or a shipped sweep (see `list`)", &sweep},
        {"--out", "DIR", "Holds the finished points, the tables and report.html", &out},
        {"--dry-run", "", "Count the points, and run none", &dry_run},
        {"--jobs", "N", "Points at a time (default: every core), or tasks in the Slurm array",
         &jobs},
        {"--shard", "I/N", "Run one of N parts; the command without it then merges them", &shard},
        {"--slurm", "", "Run as a Slurm job array, wait, and merge", &slurm},
        {"--sbatch", "OPTION", "For sbatch, as in --sbatch=--partition=short; repeatable", &sbatch},
        json_option(json),
    };
  }

  void check() const {
    if (!out && !dry_run) throw Error("--out", "name a folder for the sweep");
    if (slurm && shard) throw Error("--shard", "--slurm makes its own shards");
    if (slurm && sweep == sweeps::kStandardInput)
      throw Error("--slurm", "its tasks must read the sweep from a file");
    if (!slurm && !sbatch.empty()) throw Error("--sbatch", "it needs --slurm");
  }

  void check(const sweeps::Sweep& loaded) const {
    if (!loaded.prunes || !(slurm || shard)) return;
    throw Error(slurm ? "--slurm" : "--shard",
                "with `prune: true`, each result decides what runs next, so the sweep cannot be "
                "split; remove one of the two");
  }

  int64_t job_count(int64_t otherwise) const {
    const int64_t count = jobs ? within("--jobs", [&] { return parse_integer(*jobs); }) : otherwise;
    if (jobs && count < 1) throw Error("--jobs", "it must be at least 1");
    return count;
  }

  // Schedulers count from 0 or from 1, so part N is part 0.
  sweeps::Shard part() const {
    if (!shard) return {};
    return within("--shard", [&] {
      const std::vector<std::string_view> numbers = split(*shard, '/');
      const sweeps::Shard given{parse_integer(numbers.front()), parse_integer(numbers.back())};
      if (numbers.size() != 2 || given.count < 1 || given.index < 0 || given.index > given.count) {
        throw Error("", "write I/N, with I from 0 to N − 1 or from 1 to N");
      }
      return sweeps::Shard{given.index % given.count, given.count};
    });
  }
};

/// Their warnings join the sweep's, and all are printed.
std::vector<sweeps::Workload> load_and_warn(sweeps::Sweep& sweep) {
  std::vector<sweeps::Workload> workloads = sweeps::load_workloads(sweep);
  for (const sweeps::Workload& workload : workloads)
    std::ranges::copy(workload.network.warnings, std::back_inserter(sweep.warnings));
  std::ranges::for_each(sweep.warnings, warn);
  return workloads;
}

void compute(const SweepArguments& arguments, const sweeps::Sweep& sweep,
             const std::vector<sweeps::Workload>& workloads, const sweeps::Store& store,
             const sweeps::Census& census) {
  if (!arguments.slurm) {
    ProgressLine progress("Sweeping");
    return sweeps::compute(sweep, workloads, store, census,
                           {arguments.job_count(0), [&](double share) { progress.show(share); }});
  }
  const int64_t points = std::ssize(census.unfinished);
  const int64_t tasks = std::min(points, arguments.job_count(ceil_div(points, kPointsPerTask)));
  if (!run_on_slurm({arguments.sweep, *arguments.out, tasks, arguments.sbatch})) {
    warn("some tasks failed; see the logs in " + *arguments.out + "/slurm, and run this again");
  }
}

/// Writes the table and the page, and says what is in them.
std::string merge(const sweeps::Sweep& sweep, const sweeps::Store& store,
                  const std::optional<sweeps::GoalDecision>& decision, const std::string& folder) {
  if (sweep.point_count() > report::kPagePointLimit) {
    warn(fmt::format("report.html shows the first designs, up to {} points; sweep.csv has all",
                     report::kPagePointLimit));
  }
  const auto [counts, warnings] =
      report::write_sweep(sweep, store, decision, folder, command_line());
  std::ranges::for_each(warnings, warn);
  std::vector<std::string> parts;
  for (const sweeps::Status status : all_of<sweeps::Status>()) {
    if (counts[status] > 0)
      parts.push_back(report::grouped(counts[status]) + " " + std::string(name_of(status)));
  }
  return fmt::format(" Wrote sweep.csv, designs.csv and report.html in {}: {}{}.", folder,
                     joined(parts, ", "),
                     sweep.objective == Objective::energy ? ", compiled for energy" : "");
}

/// Counts how the points that were to run have fared.
report::SweepCounts counts_after(const sweeps::Census& before, const sweeps::Census& after) {
  report::SweepCounts counts{.points = before.points,
                             .failed = std::ssize(after.unfinished),
                             .pruned = before.points - after.points};
  const int64_t others = counts.points - counts.pruned - counts.failed;
  // A new result can call for a further run of a point that was finished, and that may fail.
  counts.reused = std::min(before.reused() - counts.pruned, others - before.invalid);
  counts.computed = others - counts.reused;
  if (counts.failed > 0) {
    warn(fmt::format("the next run will try {} again. The first: {}",
                     report::counted(counts.failed, "point"), after.first_unfinished));
  }
  return counts;
}

struct Ran {
  report::SweepCounts counts;
  sweeps::Pruning pruning;
};

Ran run_pruned(const SweepArguments& arguments, const sweeps::Sweep& sweep,
               const std::vector<sweeps::Workload>& workloads, const sweeps::Store& store,
               sweeps::Census before) {
  Ran ran;
  {
    ProgressLine progress("Sweeping");
    ran.pruning =
        compute_pruned(sweep, workloads, store,
                       {arguments.job_count(0), [&](double share) { progress.show(share); }});
  }
  std::vector<int64_t> kept;
  for (int64_t design = 0; design < sweep.design_count(); ++design) {
    if (!ran.pruning.has(design)) kept.push_back(design);
  }
  std::erase_if(before.unfinished,
                [&](int64_t point) { return ran.pruning.has(sweep.design_of(point)); });
  ran.counts = counts_after(before, census_of_designs(sweep, store, kept));
  return ran;
}

/// Runs what the census found lacking, unless it is a dry run.
Ran run_points(const SweepArguments& arguments, const sweeps::Sweep& sweep,
               const std::vector<sweeps::Workload>& workloads, const sweeps::Store& store,
               const sweeps::Census& before) {
  if (arguments.dry_run) return {{.points = before.points, .reused = before.reused()}};
  if (sweep.prunes) return run_pruned(arguments, sweep, workloads, store, before);
  if (before.unfinished.empty()) return {counts_after(before, before)};
  compute(arguments, sweep, workloads, store, before);
  return {counts_after(before, take_census(sweep, store, arguments.part()))};
}

std::string counts_text(const report::SweepCounts& counts, int64_t invalid, std::string_view run) {
  return fmt::format(
      "{}: {}.", report::counted(counts.points, "point"),
      report::tally({{counts.points - counts.reused - counts.failed - counts.pruned - invalid, run},
                     {counts.reused, "reused"},
                     {counts.pruned, "pruned"},
                     {counts.failed, "failed"}}));
}

Exit execute(const SweepArguments& arguments) {
  arguments.check();
  if (arguments.out) report::claim_sweep_files(*arguments.out);
  sweeps::Sweep sweep = sweeps::load_sweep(arguments.sweep);
  arguments.check(sweep);
  const std::vector<sweeps::Workload> workloads = load_and_warn(sweep);
  const sweeps::Store store(sweep, workloads, arguments.out.value_or(""));
  const sweeps::Census before = take_census(sweep, store, arguments.part());
  if (before.invalid > 0) {
    warn(fmt::format("{} cannot be set up, the first because of {}",
                     report::counted(before.invalid, "point"), before.first_invalid));
  }

  const auto [counts, pruning] = run_points(arguments, sweep, workloads, store, before);
  const char* to_run = sweep.prunes ? "to run or prune" : "to run";
  std::string summary = counts_text(counts, before.invalid, arguments.dry_run ? to_run : "run");
  std::optional<sweeps::GoalDecision> decision;
  if (!arguments.dry_run && !arguments.shard) {
    if (sweep.goal) decision = sweeps::decide(sweep, store, pruning);
    summary += merge(sweep, store, decision, *arguments.out);
  }
  print(arguments.json ? report::json_text(counts, sweep, decision)
                       : report::paragraph(summary) +
                             (decision ? '\n' + report::decision_text(sweep, *decision) : ""));
  return Exit::done;
}

}  // namespace

Command sweep_command() {
  const auto arguments = std::make_shared<SweepArguments>();
  return {.name = "sweep",
          .summary = "Time workloads and lowerings over many hardware settings",
          .examples = {"slicing-dma --out dma", "sweep.yaml --out study --shard 1/4"},
          .options = arguments->options(),
          .execute = [arguments] { return execute(*arguments); }};
}

}  // namespace stridesim::cli
