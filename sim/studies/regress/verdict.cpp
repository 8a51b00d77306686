#include "studies/regress/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "runner/processes.hpp"
#include "studies/compare.hpp"
#include "studies/inputs.hpp"

namespace stridesim::studies::regress {
namespace {

constexpr const char* kAllVariants = "all";
constexpr double kTimeoutSeconds = 120;

/// A generated case is sound, so only the hardware may refuse it.
Finding finding_of(const Refusal& refusal) {
  if (refusal.grounds.kind != RefusalKind::hardware) {
    return {Status::fault, refusal.variant, refusal.reason};
  }
  return {Status::refused, refusal.variant, refusal.reason, refusal.grounds.key};
}

Finding wrong_value(const Mismatch& mismatch) {
  const WrongElement& element = mismatch.element;
  return {.status = Status::wrong_value,
          .variant = mismatch.variant,
          .detail = fmt::format(
              "{}'{}' is first wrong at [{}]: {:.9g}, but the {} has {:.9g}",
              mismatch.layer.empty() ? "" : fmt::format("in layer '{}', ", mismatch.layer),
              mismatch.output, joined(element.index, ", "), element.value, mismatch.against,
              element.expected),
          .index = element.index};
}

Verdict compare_case(const Case& test, const Lower& lower) {
  const graph::Graph source = network_of(test);
  // The few outputs of a random network can cancel, which makes right rounding look large.
  const std::optional<double> drift = test.model.empty() ? std::optional(HUGE_VAL) : std::nullopt;
  const Comparison comparison =
      compare(source,
              {.hardware = hardware_of(test),
               .precision = test.precision,
               .lower = lower,
               .with_trials = false},
              test.lowering ? std::vector{*test.lowering} : rewriting_lowerings(hardware_of(test)),
              {.inputs = make_inputs(source, {}, test.input_seed)},
              {.workers = 1, .tolerance = drift, .with_figures = false});
  const std::vector<Mismatch> mismatches = comparison.values.value_or(ValueCheck{}).mismatches;
  Verdict verdict{.has_groups = comparison.has_groups};
  for (const Variant& variant : comparison.variants) {
    const auto mismatch = std::ranges::find(mismatches, variant.name, &Mismatch::variant);
    verdict.findings.push_back(mismatch == mismatches.end() ? Finding{.variant = variant.name}
                                                            : wrong_value(*mismatch));
  }
  for (const Refusal& refused : comparison.refusals) {
    verdict.findings.push_back(finding_of(refused));
  }
  return verdict;
}

// A verdict crosses from its process as a sign for its groups, then a line for each finding, with
// tabs between the fields.
std::string serialise(const Verdict& verdict) {
  std::vector<std::string> lines;
  lines.reserve(verdict.findings.size());
  for (const Finding& finding : verdict.findings) {
    lines.push_back(fmt::format("{}\t{}\t{}\t{}", name_of(finding.status), finding.variant,
                                printable(finding.detail), finding.key));
    for (const int64_t position : finding.index) lines.back() += fmt::format("\t{}", position);
  }
  return (verdict.has_groups ? "+" : "-") + joined(lines, "\n");
}

Verdict verdict_of(const runner::Outcome& outcome) {
  using Ending = runner::Outcome::Status;
  if (outcome.status == Ending::refused)
    return {{finding_of({kAllVariants, outcome.text, outcome.grounds})}};
  if (outcome.status != Ending::done) return {{{Status::fault, kAllVariants, outcome.text}}};
  Verdict verdict{.has_groups = outcome.text.starts_with('+')};
  for (const std::string_view line : split(std::string_view(outcome.text).substr(1), '\n')) {
    const std::vector<std::string_view> fields = split(line, '\t');
    Finding finding{parse_name<Status>(fields.at(0)), std::string(fields.at(1)),
                    std::string(fields.at(2)), std::string(fields.at(3))};
    std::transform(fields.begin() + 4, fields.end(), std::back_inserter(finding.index),
                   parse_integer);
    verdict.findings.push_back(std::move(finding));
  }
  return verdict;
}

}  // namespace

const Finding& Verdict::summary() const {
  const auto failure = std::ranges::find_if(findings, &Finding::is_failure);
  return failure == findings.end() ? findings.at(0) : *failure;
}

void judge(int64_t count, const std::function<Case(int64_t)>& case_at, const Lower& lower,
           const std::function<void(int64_t, const Verdict&)>& judged) {
  const bool has_bounded_work = case_at(0).model.empty();
  runner::run_in_processes(
      count, [&](int64_t index) { return serialise(compare_case(case_at(index), lower)); },
      [&](int64_t index, const runner::Outcome& outcome) { judged(index, verdict_of(outcome)); },
      {.timeout_seconds = has_bounded_work ? kTimeoutSeconds : 0});
}

}  // namespace stridesim::studies::regress
