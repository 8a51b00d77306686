#include "report/comparison_set.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/text.hpp"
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

std::string workload_of(const studies::Comparison& comparison) {
  return printable(comparison.reference().result.workload);
}

/// The names of the workloads that `applies` to.
template <class Predicate>
std::string workloads_where(ComparisonSet comparisons, Predicate applies) {
  std::vector<std::string> names;
  for (const studies::Comparison& comparison : comparisons) {
    if (applies(comparison)) names.push_back(workload_of(comparison));
  }
  return joined(names, ", ");
}

bool is_beyond_noise(double ratio) { return std::abs(ratio - 1) >= studies::kNoiseShare; }

std::string more_or_fewer(double ratio) {
  return fmt::format("{:.2f}% {}", 100 * std::abs(ratio - 1), ratio > 1 ? "more" : "fewer");
}

std::string_view same_values(ComparisonSet comparisons, const studies::SetVerdict& verdict) {
  if (!verdict.has_values) return "";
  const bool reorders = std::ranges::any_of(comparisons, [&](const studies::Comparison& each) {
    return each.values && each.values->reorders(verdict.best);
  });
  return reorders ? "compute the same values within rounding and " : "compute the same values and ";
}

std::string set_headline(ComparisonSet comparisons, const studies::SetVerdict& verdict) {
  if (!verdict.mismatched.empty()) {
    return fmt::format(
        "THE VALUES DO NOT MATCH for {}.",
        workloads_where(comparisons, std::mem_fn(&studies::Comparison::has_mismatch)));
  }
  if (verdict.best.empty()) return "No one lowering can run all of these workloads.";
  const isa::Hardware& hardware = comparisons.front().limited_hardware();
  if (verdict.rewritten.empty()) {
    return fmt::format("None of these workloads has a Conv with {}, so nothing was rewritten.",
                       cause_of_lowering(hardware));
  }
  const studies::Ratios& best = verdict.standings.at(verdict.best).cycles;
  const double worst = best.by_workload[best.worst];
  return fmt::format("{}, the {} {}{} the originals on the best engine with {}.{}",
                     with_lowering(verdict.best, hardware),
                     verdict.rewritten.size() == comparisons.size()
                         ? counted(std::ssize(comparisons), "workload")
                         : "rewritten workloads",
                     same_values(comparisons, verdict),
                     is_beyond_noise(best.mean)
                         ? fmt::format("take on average {} cycles than", more_or_fewer(best.mean))
                         : "show on average no difference in cycles from",
                     native_abilities(hardware),
                     worst > 1 && is_beyond_noise(worst)
                         ? fmt::format(" The worst is {}, with {}.",
                                       workload_of(comparisons[best.worst]), more_or_fewer(worst))
                         : "");
}

std::string silicon_remark(ComparisonSet comparisons, const studies::SetVerdict& verdict) {
  const std::string names = workloads_where(comparisons, [&](const studies::Comparison& each) {
    return is_needed(each.variant(verdict.best).needs.slice_unit);
  });
  const auto area = [&](const std::string& variant) { return verdict.areas_mm2.at(variant); };
  return fmt::format(
      "In silicon, {} needs {}. Its design has {:.3f} mm², against {:.3f} for "
      "reference and {:.3f} for reference-skip.",
      verdict.best, names.empty() ? "no slice unit" : "a slice unit for " + names,
      area(verdict.best), area("reference"), area("reference-skip"));
}

std::vector<std::string> set_remarks(ComparisonSet comparisons,
                                     const studies::SetVerdict& verdict) {
  std::vector<std::string> remarks;
  for (const studies::Comparison& comparison : comparisons) {
    const VerdictText text = verdict_text(comparison, studies::verdict_of(comparison));
    const std::string start = workload_of(comparison) + ": ";
    for (const std::string& mismatch : text.mismatches) remarks.push_back(start + mismatch);
    for (const std::string& refusal : text.refusals) remarks.push_back(start + refusal);
  }
  const auto remark = [&](std::string_view what, auto applies) {
    const std::string names = workloads_where(comparisons, applies);
    if (!names.empty()) remarks.push_back(fmt::format("{}: {}.", what, names));
  };
  if (!verdict.best.empty() && !verdict.rewritten.empty()) {
    remark(comparisons.front().limited_hardware().has_window_limits()
               ? "Faster than reference, which has no limits but skips no pixels"
               : "Faster than reference, which takes in the skipped pixels too",
           [&](const studies::Comparison& each) {
             const studies::Verdict own = studies::verdict_of(each);
             return !own.rewritten_layers.empty() &&
                    own.standings.at(verdict.best).reference.cycles.is_gain();
           });
    remark(
        fmt::format("Held to the evaluator within rounding, since {} sums floats in another order",
                    verdict.best),
        [&](const studies::Comparison& each) {
          return each.values && each.values->reorders(verdict.best);
        });
    remarks.push_back(silicon_remark(comparisons, verdict));
    remark("Nothing to rewrite, so not in the mean", [](const studies::Comparison& each) {
      return studies::verdict_of(each).rewritten_layers.empty();
    });
  }
  remark("Timing only, with no values checked",
         [](const studies::Comparison& each) { return !each.values; });
  return remarks;
}

using Figure = studies::Ratios studies::SetStanding::*;

std::string set_table(ComparisonSet comparisons, const studies::SetVerdict& verdict, Figure figure,
                      double noise_share) {
  const auto cell = [&](double ratio) -> std::string {
    if (ratio == 1) return "=";
    return std::abs(ratio - 1) >= noise_share ? change(ratio, 1.0) : "no diff.";
  };
  std::vector<std::vector<std::string>> rows{{"Workload"}};
  for (const studies::Comparison& comparison : comparisons)
    rows.push_back({comparison.reference().result.workload});
  rows.push_back({"Geometric mean"});
  for (const studies::Variant& variant : comparisons.front().lowered()) {
    const auto standing = verdict.standings.find(variant.name);
    if (standing == verdict.standings.end()) continue;
    auto row = rows.begin();
    (row++)->push_back(variant.name);
    const studies::Ratios& ratios = standing->second.*figure;
    for (const double ratio : ratios.by_workload) (row++)->push_back(cell(ratio));
    row->push_back(cell(ratios.mean));
  }
  Table table(1);
  for (std::vector<std::string>& row : rows) table.add(std::move(row));
  table.fit_names(40);
  return table.text();
}

}  // namespace

std::string set_terminal_text(ComparisonSet comparisons, Length length) {
  const studies::SetVerdict verdict = studies::set_verdict_of(comparisons);
  std::string text = paragraph(set_headline(comparisons, verdict));
  // Not wrapped, so that a command can be copied.
  for (const std::string& remark : set_remarks(comparisons, verdict))
    text += printable(remark) + '\n';
  if (verdict.best.empty()) return text;
  text += '\n' +
          paragraph(fmt::format(
              "Cycles against the faster of the two baselines, which run the original on engines "
              "that take any stride.{} = is exactly equal, and \"no diff.\" is within the noise of "
              "{:g}%.",
              baselines_lack_limits(comparisons.front().limited_hardware()),
              100 * studies::kNoiseShare)) +
          set_table(comparisons, verdict, &studies::SetStanding::cycles, studies::kNoiseShare);
  if (length == Length::brief) return text + "--details prints the energy.\n";
  return text +
         fmt::format("\nEnergy against the same baseline, with a noise of {:g}%.\n",
                     100 * studies::kEnergyNoiseShare) +
         set_table(comparisons, verdict, &studies::SetStanding::energy, studies::kEnergyNoiseShare);
}

std::string set_json_text(ComparisonSet comparisons) {
  const studies::SetVerdict verdict = studies::set_verdict_of(comparisons);
  const bool is_known = verdict.has_values || !verdict.mismatched.empty();
  Json json = {{"schema", runner::kResultSchema},
               {"outputs_match", is_known ? Json(verdict.mismatched.empty()) : Json()},
               {"limits", limits_json(comparisons.front().limited_hardware())},
               {"best_lowering", verdict.best.empty() ? Json() : Json(verdict.best)},
               {"verdict", set_headline(comparisons, verdict)},
               {"remarks", set_remarks(comparisons, verdict)},
               {"noise_share", studies::kNoiseShare},
               {"energy_noise_share", studies::kEnergyNoiseShare},
               {"cycle_ratios", Json::object()},
               {"energy_ratios", Json::object()},
               {"area_mm2", verdict.areas_mm2}};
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
