#include "studies/compare.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "graph/evaluator.hpp"
#include "runner/processes.hpp"
#include "runner/result_json.hpp"
#include "studies/checks/across_variants.hpp"
#include "studies/shared_progress.hpp"

namespace stridesim::studies {
namespace {

// The last byte of a job's answer says what the rest is.
constexpr char kResult = 'r';
constexpr char kRefusal = 'x';

bool builds_without_pins(const graph::Graph& source, Target target) {
  target.pins = nullptr;
  target.warn = nullptr;
  target.with_trials = false;
  try {
    build(source, target);
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// Only a refusal to build a lowering is an answer: any other failure ends the comparison.
std::string run_variant(const graph::Graph& source, const Plan& plan,
                        const runner::RunOptions& options, bool with_figures) {
  const bool is_reference = plan.name == "reference";
  Target target = plan.target;
  Built compiled;
  try {
    compiled = build(source, target);
  } catch (const Error& refusal) {
    if (refusal.grounds().kind == RefusalKind::host) throw;
    if (target.pins && builds_without_pins(source, target)) {
      throw Error("variant " + plan.name, refusal);
    }
    if (target.lowering == Lowering::none) throw;
    return runner::serialise(refusal) + kRefusal;
  }
  const Needs needs = with_figures ? shed_stride_logic(source, target, compiled) : Needs();
  if (!is_reference) compiled.program.check_constants = nullptr;  // Their constants are the same.
  // A pin may have reordered the sums of the reference, too.
  const bool by_layer = is_reference || target.pins || !reordered_sources(compiled).empty();
  Inspection inspection =
      inspect(source, compiled, target.hardware, options, {.layers = by_layer, .digests = true});
  inspection.needs = needs;
  return serialise(inspection, with_figures) + kResult;
}

/// An answer for each plan and then, if there are inputs, the evaluator's.
std::vector<std::string> run_jobs(const graph::Graph& source, const std::vector<Plan>& plans,
                                  const runner::RunOptions& options, const CompareOptions& how) {
  if (options.inputs) load_constants(source);
  std::vector<std::string> answers(plans.size() + (options.inputs ? 1 : 0));
  SharedProgress shares(std::ssize(answers));
  const auto advance = [&](int64_t job, double share) {
    if (options.progress) options.progress(shares.update(job, share));
  };
  const auto work = [&](int64_t job) {
    if (job == std::ssize(plans)) {
      return runner::serialise_tensors(graph::evaluate(source, *options.inputs));
    }
    return run_variant(
        source, plans[job],
        {options.inputs, [&](double share) { advance(job, share); }, options.with_activity},
        how.with_figures);
  };
  // The evaluator's job is long, so it starts first and does not end alone.
  const auto job_of = [&](int64_t turn) {
    return (turn + std::ssize(plans)) % std::ssize(answers);
  };
  runner::run_in_processes(
      std::ssize(answers), [&](int64_t turn) { return work(job_of(turn)); },
      [&](int64_t turn, const runner::Outcome& outcome) {
        answers[job_of(turn)] = outcome.value();
        advance(job_of(turn), 1);
      },
      {.workers = how.workers});
  return answers;
}

/// Holds a variant to the evaluator, by layer and then from end to end. `check` gains its drift.
std::optional<Mismatch> against_evaluator(const graph::Graph& source, const Inspected& variant,
                                          const std::vector<Tensor>& evaluated,
                                          std::optional<double> tolerance, ValueCheck& check) {
  const runner::Result& result = variant.inspection.result;
  std::optional<Mismatch> first = variant.inspection.bad_layer;
  for (std::size_t i = 0; i < evaluated.size(); ++i) {
    check.tolerance = tolerance.value_or(
        std::max(check.tolerance, rounding_tolerance(result.precision, evaluated[i].type())));
    const std::optional<WrongElement> wrong = drifted_element(
        result.outputs.at(i), evaluated[i], result.precision, tolerance, check.error);
    if (wrong && !first)
      first = {.against = "evaluator", .output = source.outputs[i].name, .element = *wrong};
  }
  if (first) first->variant = variant.plan.name;
  return first;
}

/// The first of `runs` is the reference.
ValueCheck check_values(const graph::Graph& source, const std::vector<Tensor>& inputs,
                        const std::vector<Inspected>& runs, const std::vector<Tensor>& evaluated,
                        std::optional<double> tolerance) {
  ValueCheck check{.has_limit = tolerance.has_value()};
  for (const Inspected& run : runs) {
    const bool is_reference = &run == &runs.front();
    const bool reorders =
        !run.inspection.reordered.empty() || !runs.front().inspection.reordered.empty();
    if (reorders) check.reordered.push_back(run.plan.name);
    std::optional<Mismatch> wrong;
    if (!is_reference) wrong = first_difference(source, inputs, runs.front(), run);
    if (!wrong && (is_reference || reorders))
      wrong = against_evaluator(source, run, evaluated, tolerance, check);
    if (wrong) check.mismatches.push_back(*std::move(wrong));
  }
  return check;
}

Error no_lowering_runs(const std::vector<Refusal>& refusals) {
  std::string reasons = "no lowering can run on this hardware";
  for (const Refusal& refusal : refusals)
    reasons += "\n  " + refusal.variant + ": " + refusal.reason;
  return {"", reasons, refusals.front().grounds};
}

}  // namespace

std::vector<Lowering> rewriting_lowerings(const isa::Hardware& hardware) {
  std::vector<Lowering> lowerings;
  for (const Lowering lowering : all_of<Lowering>()) {
    const lowering::Method* method = lowering::find_method(lowering);
    const bool is_idle =
        method != nullptr && method->is_for_limits && !hardware.has_window_limits();
    if (lowering != Lowering::none && !is_idle) lowerings.push_back(lowering);
  }
  return lowerings;
}

Comparison compare(const graph::Graph& source, const Target& target,
                   const std::vector<Lowering>& lowerings, const runner::RunOptions& options,
                   const CompareOptions& how) {
  ensure(!lowerings.empty(), "a comparison needs a lowering");
  const std::vector<Plan> plans = plan_variants(target, lowerings);
  check_pins(source, target, plans);
  const std::vector<std::string> answers = run_jobs(source, plans, options, how);

  Comparison comparison;
  std::vector<Inspected> runs;
  for (std::size_t i = 0; i < plans.size(); ++i) {
    const std::string_view content(answers[i].data(), answers[i].size() - 1);
    if (answers[i].back() == kResult) {
      runs.push_back({plans[i], deserialise_inspection(content)});
      auto& [plan, inspection] = runs.back();
      // A mismatch is traced on the design that ran.
      if (how.with_figures) plan.target.hardware = inspection.result.hardware;
      comparison.variants.push_back({plan.name, inspection.result, inspection.needs});
      comparison.has_groups = comparison.has_groups || inspection.has_groups;
    } else {
      const Error refusal = runner::deserialise_refusal(content);
      comparison.refusals.push_back({plans[i].name, refusal.what(), refusal.grounds()});
    }
  }
  if (comparison.lowered().empty()) throw no_lowering_runs(comparison.refusals);
  if (!options.inputs) return comparison;
  comparison.values = check_values(source, *options.inputs, runs,
                                   runner::deserialise_tensors(answers.back()), how.tolerance);
  return comparison;
}

}  // namespace stridesim::studies
