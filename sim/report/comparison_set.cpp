#include "report/comparison_set.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/text.hpp"
#include "report/change_text.hpp"
#include "report/json.hpp"
#include "report/layout.hpp"
#include "report/limit_text.hpp"
#include "report/verdict_text.hpp"
#include "runner/result_json.hpp"
#include "studies/noise.hpp"
#include "studies/set_verdict.hpp"

namespace stridesim::report {
namespace {

using Json = nlohmann::ordered_json;
using ComparisonSet = std::span<const studies::Comparison>;

constexpr int64_t kSetNameWidth = 40;

std::string workload_of(const studies::Comparison& comparison) {
  return fitted(comparison.reference().result.workload, kSetNameWidth);
}

/// The names of the workloads that `applies` to. The brief text counts all but the first few.
template <class Predicate>
std::string workloads_where(ComparisonSet comparisons, Length length, Predicate applies) {
  constexpr int64_t kMostNames = 3;
  std::vector<std::string> names;
  for (const studies::Comparison& comparison : comparisons) {
    if (applies(comparison)) names.push_back(workload_of(comparison));
  }
  const int64_t others = std::ssize(names) - kMostNames;
  if (length == Length::details || others < 2) return joined(names, ", ");
  names.resize(kMostNames);
  return fmt::format("{} and {} others", joined(names, ", "), others);
}

bool is_beyond_noise(double ratio) { return std::abs(ratio - 1) >= studies::kNoiseShare; }

std::string_view same_values(ComparisonSet comparisons, const studies::SetVerdict& verdict) {
  if (!verdict.has_values) return "";
  const bool reorders = std::ranges::any_of(comparisons, [&](const studies::Comparison& each) {
    return each.values && each.values->reorders(verdict.best);
  });
  return reorders ? "compute the same values within rounding and " : "compute the same values and ";
}

std::string set_headline(ComparisonSet comparisons, const studies::SetVerdict& verdict) {
  if (!verdict.mismatched.empty()) {
    return fmt::format("THE VALUES DO NOT MATCH for {}.",
                       workloads_where(comparisons, Length::brief,
                                       std::mem_fn(&studies::Comparison::has_mismatch)));
  }
  if (verdict.best.empty()) return "No one lowering can run all of these workloads.";
  const isa::Hardware& hardware = comparisons.front().limited_hardware();
  if (verdict.rewritten.empty()) {
    return fmt::format("None of these workloads has a Conv with {}, so nothing was rewritten.",
                       cause_of_lowering(hardware));
  }
  const studies::Ratios& best = verdict.standings.at(verdict.best).cycles;
  const double worst = best.by_workload[best.worst];
  return fmt::format(
      "{}, the {} {}{} the originals on the best engine with {}.{}",
      with_lowering(verdict.best, hardware),
      verdict.rewritten.size() == comparisons.size() ? counted(std::ssize(comparisons), "workload")
                                                     : "rewritten workloads",
      same_values(comparisons, verdict),
      is_beyond_noise(best.mean)
          ? fmt::format("take on average {} cycles than", more_or_fewer<double>({best.mean, 1}))
          : "show on average no difference in cycles from",
      native_abilities(hardware),
      worst > 1 && is_beyond_noise(worst)
          ? fmt::format(" The worst is {}, with {}.", workload_of(comparisons[best.worst]),
                        more_or_fewer<double>({worst, 1}))
          : "");
}

std::string silicon_remark(ComparisonSet comparisons, const studies::SetVerdict& verdict,
                           Length length) {
  const auto unit_of = [&](const studies::Comparison& each) {
    return each.variant(verdict.best).needs.slice_unit;
  };
  const std::string names =
      workloads_where(comparisons, length,
                      [&](const studies::Comparison& each) { return is_needed(unit_of(each)); });
  const bool is_priced = std::ranges::any_of(comparisons, [&](const studies::Comparison& each) {
    return each.variant(verdict.best).result.hardware.slice_enabled;
  });
  const auto area = [&](const std::string& variant) { return verdict.areas_mm2.at(variant); };
  return fmt::format(
      "In silicon, {} needs {}. Its design has {:.3f} mm²{}, against {:.3f} for reference and "
      "{:.3f} for reference-skip.",
      verdict.best, names.empty() ? "no slice unit" : "a slice unit for " + names,
      area(verdict.best), names.empty() && is_priced ? " with a spare one" : "", area("reference"),
      area("reference-skip"));
}

/// Each workload's sentences of one kind, after its name.
std::vector<std::string> sentences_of(ComparisonSet comparisons,
                                      std::vector<std::string> VerdictText::*kind) {
  std::vector<std::string> sentences;
  for (const studies::Comparison& comparison : comparisons) {
    const VerdictText text = verdict_text(comparison, studies::verdict_of(comparison));
    for (const std::string& sentence : text.*kind)
      sentences.push_back(workload_of(comparison) + ": " + sentence);
  }
  return sentences;
}

/// All but the mismatches.
std::vector<std::string> set_remarks(ComparisonSet comparisons, const studies::SetVerdict& verdict,
                                     Length length) {
  std::vector<std::string> remarks;
  const auto remark = [&](std::string_view what, auto applies) {
    const std::string names = workloads_where(comparisons, length, applies);
    if (!names.empty()) remarks.push_back(fmt::format("{}: {}.", what, names));
  };
  if (length == Length::details) {
    remarks = sentences_of(comparisons, &VerdictText::refusals);
    remark("Timing only, with no values checked",
           [](const studies::Comparison& each) { return !each.values; });
  } else {
    remark("Some lowerings cannot run",
           [](const studies::Comparison& each) { return !each.refusals.empty(); });
  }
  if (verdict.best.empty() || verdict.rewritten.empty()) return remarks;
  remarks.push_back(silicon_remark(comparisons, verdict, length));
  remark("Nothing to rewrite, so not in the mean", [](const studies::Comparison& each) {
    return studies::verdict_of(each).rewritten_layers.empty();
  });
  if (length == Length::brief) return remarks;
  remark(comparisons.front().limited_hardware().has_window_limits()
             ? "Faster than reference, which has no limits but skips no pixels"
             : "Faster than reference, which takes in the skipped pixels too",
         [&](const studies::Comparison& each) {
           const studies::Verdict own = studies::verdict_of(each);
           return !own.rewritten_layers.empty() &&
                  own.standings.at(verdict.best).reference.cycles.is_gain();
         });
  remark(fmt::format("Held to the evaluator within rounding, since {} sums floats in another order",
                     verdict.best),
         [&](const studies::Comparison& each) {
           return each.values && each.values->reorders(verdict.best);
         });
  return remarks;
}

using Figure = studies::Ratios studies::SetStanding::*;

/// The mean, then the workloads from the best lowering's worst to its best.
Table set_table(ComparisonSet comparisons, const studies::SetVerdict& verdict, Figure figure,
                double noise_share) {
  const auto cell = [&](double ratio) -> std::string {
    if (ratio == 1) return "=";
    return std::abs(ratio - 1) >= noise_share ? change(ratio, 1.0) : "no diff.";
  };
  std::vector<std::size_t> order = verdict.rewritten;
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t workload) {
    return verdict.standings.at(verdict.best).cycles.by_workload[workload];
  });
  std::vector<std::vector<std::string>> rows{{"Workload"}, {"Geometric mean"}};
  for (const std::size_t workload : order)
    rows.push_back({comparisons[workload].reference().result.workload});
  for (const studies::Variant& variant : comparisons.front().lowered()) {
    const auto standing = verdict.standings.find(variant.name);
    if (standing == verdict.standings.end()) continue;
    auto row = rows.begin();
    (row++)->push_back(variant.name);
    const studies::Ratios& ratios = standing->second.*figure;
    (row++)->push_back(cell(ratios.mean));
    for (const std::size_t workload : order) (row++)->push_back(cell(ratios.by_workload[workload]));
  }
  Table table(1);
  for (std::vector<std::string>& row : rows) table.add(std::move(row));
  table.fit_names(kSetNameWidth);
  return table;
}

std::string set_tables(ComparisonSet comparisons, const studies::SetVerdict& verdict,
                       Length length) {
  constexpr std::size_t kMostWorkloads = 10;
  const std::string caption = paragraph(fmt::format(
      "Cycles against the faster of the two baselines, which run the original on engines that take "
      "any stride.{} = is exactly equal, and \"no diff.\" is within the noise of {:g}%.",
      baselines_lack_limits(comparisons.front().limited_hardware()), 100 * studies::kNoiseShare));
  Table cycles =
      set_table(comparisons, verdict, &studies::SetStanding::cycles, studies::kNoiseShare);
  if (length == Length::details) {
    const Table energy =
        set_table(comparisons, verdict, &studies::SetStanding::energy, studies::kEnergyNoiseShare);
    return fmt::format("{}{}\nEnergy against the same baseline, with a noise of {:g}%.\n{}",
                       caption, cycles.text(), 100 * studies::kEnergyNoiseShare, energy.text());
  }
  cycles.keep_first(2 + kMostWorkloads);
  if (verdict.rewritten.size() <= kMostWorkloads) return caption + cycles.text();
  return fmt::format("{}{}These are the worst {} of {}. ", caption, cycles.text(), kMostWorkloads,
                     verdict.rewritten.size());
}

}  // namespace

std::string set_terminal_text(ComparisonSet comparisons, Length length) {
  constexpr std::size_t kMostMismatches = 20;
  const studies::SetVerdict verdict = studies::set_verdict_of(comparisons);
  const bool is_brief = length == Length::brief;
  std::string text = paragraph(set_headline(comparisons, verdict));
  std::vector<std::string> mismatches = sentences_of(comparisons, &VerdictText::mismatches);
  if (is_brief) mismatches.resize(std::min(mismatches.size(), kMostMismatches));
  // Not wrapped, so that a command can be copied.
  for (const std::string& mismatch : mismatches) text += printable(mismatch) + '\n';
  if (!is_brief || mismatches.empty()) {
    for (const std::string& remark : set_remarks(comparisons, verdict, length))
      text += paragraph(remark);
    if (!verdict.best.empty() && !verdict.rewritten.empty())
      text += '\n' + set_tables(comparisons, verdict, length);
  }
  return is_brief ? text + "--details prints the rest.\n" : text;
}

std::string set_json_text(ComparisonSet comparisons) {
  const studies::SetVerdict verdict = studies::set_verdict_of(comparisons);
  const bool is_known = verdict.has_values || !verdict.mismatched.empty();
  Json json = {{"schema", runner::kResultSchema},
               {"outputs_match", is_known ? Json(verdict.mismatched.empty()) : Json()},
               {"limits", limits_json(comparisons.front().limited_hardware())},
               {"best_lowering", verdict.best.empty() ? Json() : Json(verdict.best)},
               {"verdict", set_headline(comparisons, verdict)},
               {"remarks", sentences_of(comparisons, &VerdictText::mismatches)},
               {"noise_share", studies::kNoiseShare},
               {"energy_noise_share", studies::kEnergyNoiseShare},
               {"cycle_ratios", Json::object()},
               {"energy_ratios", Json::object()},
               {"area_mm2", verdict.areas_mm2}};
  for (const std::string& remark : set_remarks(comparisons, verdict, Length::details))
    json["remarks"].push_back(remark);
  const auto ratios_json = [](const studies::Ratios& ratios) {
    return Json{{"mean", ratios.mean}, {"by_workload", ratios.by_workload}};
  };
  for (const studies::Variant& variant : comparisons.front().lowered()) {
    const auto standing = verdict.standings.find(variant.name);
    if (standing == verdict.standings.end()) continue;
    json["cycle_ratios"][variant.name] = ratios_json(standing->second.cycles);
    json["energy_ratios"][variant.name] = ratios_json(standing->second.energy);
  }
  for (const studies::Comparison& comparison : comparisons)
    json["comparisons"].push_back(comparison_json(comparison));
  return dumped(json);
}

}  // namespace stridesim::report
