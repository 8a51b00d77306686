#include <algorithm>
#include <memory>
#include <set>

#include "base/error.hpp"
#include "cli/arguments.hpp"
#include "cli/console.hpp"
#include "report/comparison_set.hpp"
#include "report/json.hpp"
#include "report/terminal.hpp"
#include "studies/compare.hpp"

namespace stridesim::cli {
namespace {

struct CompareArguments : SimulationArguments {
  ToleranceArgument tolerance;
  DetailsArgument details;
  std::vector<std::string> more_workloads;

  std::vector<Option> options() {
    return options_of(
        SimulationArguments::options(),
        {tolerance.option(),
         details.option(),
         {"MORE", "", "Further workloads, for one verdict on them all", &more_workloads}});
  }

  /// Every workload is read before any is run.
  std::vector<Job> load_jobs() const {
    if (!more_workloads.empty() && (schedule || !inputs.empty() || !cut.empty())) {
      throw Error("", "--input, --cut and --schedule are for one workload; compare each by itself");
    }
    std::vector<Job> jobs{load_job()};
    WorkloadArguments other = *this;
    for (const std::string& name : more_workloads) {
      other.workload = name;
      jobs.push_back(other.load_job());
    }
    return jobs;
  }
};

/// With only the lowering that is wrong, if it was one of many.
void add_commands(studies::ValueCheck& values, const CompareArguments& arguments) {
  for (studies::Mismatch& mismatch : values.mismatches) {
    mismatch.command = command_line();
    if (!arguments.lowering && !mismatch.variant.starts_with("reference")) {
      mismatch.command += " --lowering " + mismatch.variant;
    }
  }
}

/// Under limits, most lowerings would only repeat another, so those with a rewrite of their own
/// run.
std::vector<Lowering> lowerings_for(const std::vector<Job>& jobs) {
  const isa::Hardware& hardware = jobs.front().target.hardware;
  std::vector<Lowering> lowerings = studies::rewriting_lowerings(hardware);
  if (!hardware.has_window_limits()) return lowerings;
  std::set<Lowering> own;
  for (const Job& job : jobs) {
    const auto open = within(job.source.origin, [&] {
      return compiler::lowerings_open_to_auto(job.source, hardware, job.target.precision);
    });
    for (const auto& [layer, each] : open) own.insert(each.begin(), each.end());
  }
  std::erase_if(lowerings, [&](Lowering lowering) {
    return lowering != Lowering::automatic && !own.contains(lowering);
  });
  return lowerings;
}

studies::Comparison compare(const Job& job, const std::vector<Lowering>& lowerings,
                            const CompareArguments& arguments) {
  const std::optional<double> tolerance = arguments.tolerance.share();
  if (tolerance && !job.with_values) throw Error("--tolerance", "a timing-only run has no values");
  ProgressLine progress("Comparing");
  studies::Comparison comparison =
      studies::compare(job.source, job.target, lowerings,
                       {arguments.inputs_of(job), [&](double share) { progress.show(share); },
                        arguments.out.has_value()},
                       {.tolerance = tolerance});
  if (comparison.values) add_commands(*comparison.values, arguments);
  if (arguments.out) {
    for (studies::Variant& variant : comparison.variants) variant.result.command = command_line();
  }
  return comparison;
}

Exit execute(const CompareArguments& arguments) {
  if (arguments.out) report::OutputFolder::claim_files(*arguments.out);
  std::vector<Job> jobs = arguments.load_jobs();
  if (jobs.front().target.lowering == Lowering::none) {
    throw Error("--lowering", "the baselines already run `none`; name another, or leave it out");
  }
  const std::optional<report::OutputFolder> folder = arguments.open_folder();
  const std::vector<Lowering> lowerings =
      arguments.lowering ? std::vector{jobs.front().target.lowering} : lowerings_for(jobs);
  std::vector<studies::Comparison> comparisons;
  for (Job& job : jobs) {
    comparisons.push_back(compare(job, lowerings, arguments));
    job = {};  // Its weights are in memory now, and need not stay.
    std::ranges::for_each(comparisons.back().reference().result.warnings, warn);
  }
  if (comparisons.size() > 1) {
    if (folder) folder->write(comparisons);
    print(arguments.json ? report::set_json_text(comparisons)
                         : report::set_terminal_text(comparisons, arguments.details.length()));
  } else {
    if (folder) folder->write(comparisons[0]);
    print(arguments.json ? report::json_text(comparisons[0])
                         : report::terminal_text(comparisons[0], arguments.details.length()));
  }
  return std::ranges::any_of(comparisons, &studies::Comparison::has_mismatch)
             ? Exit::comparison_failed
             : Exit::done;
}

}  // namespace

Command compare_command() {
  const auto arguments = std::make_shared<CompareArguments>();
  return {.name = "compare",
          .summary = "Set each lowering's values and cycles beside the untransformed network's",
          .examples = {"resnet18", "model.onnx --lowering fused --precision fp32 --json",
                       "strided resnet18 --timing-only"},
          .options = arguments->options(),
          .execute = [arguments] { return execute(*arguments); }};
}

}  // namespace stridesim::cli
