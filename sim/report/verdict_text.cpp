#include "report/verdict_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "lowering/options.hpp"
#include "report/change_text.hpp"
#include "report/layout.hpp"
#include "report/limit_text.hpp"
#include "report/mismatch.hpp"
#include "report/reason_text.hpp"
#include "report/silicon.hpp"
#include "studies/noise.hpp"

namespace stridesim::report {
namespace {

using studies::Change;
using studies::Comparison;
using studies::Standing;
using studies::Standings;
using studies::Verdict;

std::string_view values_clause(const Comparison& comparison, std::string_view variant) {
  if (!comparison.values) return "";
  return comparison.values->reorders(variant) ? "computes the same values within rounding and "
                                              : "computes the same values and ";
}

std::string verdict_headline(const Comparison& comparison, const Verdict& verdict) {
  const std::string workload = fitted(comparison.reference().result.workload, 60);
  if (comparison.has_mismatch()) return fmt::format("THE VALUES DO NOT MATCH for {}.", workload);
  const isa::Hardware& hardware = comparison.limited_hardware();
  if (verdict.rewritten_layers.empty()) {
    return fmt::format("No Conv in {} has {}, so nothing was rewritten.", workload,
                       cause_of_lowering(hardware));
  }
  const Standing& standing = verdict.against_faster(verdict.best());
  const Change<int64_t>& cycles = standing.cycles;
  const std::string speed = cycles.is_significant
                                ? fmt::format("takes {} cycles than", more_or_fewer(cycles))
                                : "shows no difference in cycles from";
  return fmt::format("{}, {} {}{} the original on the best engine with {} ({}).",
                     with_lowering(verdict.best(), hardware), workload,
                     values_clause(comparison, verdict.best()), speed, native_abilities(hardware),
                     standing.baseline);
}

std::vector<std::string> mismatch_sentences(const Comparison& comparison) {
  std::vector<std::string> sentences;
  if (!comparison.values) return sentences;
  bool is_explained = false;
  for (const studies::Mismatch& mismatch : comparison.values->mismatches) {
    sentences.push_back(mismatch.variant + ": " + mismatch_text(mismatch));
    if (mismatch.against == "evaluator" && mismatch.layer.empty() &&
        !std::exchange(is_explained, true)) {
      sentences.emplace_back(
          "Each layer is within rounding, but the rounding adds up. Try a wider --precision.");
    }
    if (!mismatch.command.empty()) sentences.push_back("To repeat it: " + mismatch.command);
  }
  return sentences;
}

/// What each variant was held to.
std::string checks_passed(const studies::ValueCheck& values) {
  if (values.reordered.empty()) {
    return "every variant gives exactly the same tensors, and each layer is within rounding of a "
           "direct computation";
  }
  return fmt::format(
      "each layer is within rounding of a direct computation. Floats are summed in another order "
      "by {}, so from those sums on, rounding may differ from that of reference. All other tensors "
      "are exactly the same in every variant",
      in_prose(values.reordered));
}

std::string drift_warning(const Comparison& comparison) {
  const std::optional<studies::ValueCheck>& values = comparison.values;
  if (!values || values->error <= values->tolerance) return "";
  return fmt::format(
      "Rounding moves the outputs by {:.3g}%, which is much for {}; see --tolerance.",
      100 * values->error, comparison.reference().result.precision);
}

std::string values_sentence(const Comparison& comparison) {
  if (!comparison.values) return "The values were not compared: the run was timing-only.";
  if (comparison.has_mismatch()) return "Do not rely on the costs of a variant that is wrong.";
  const studies::ValueCheck& values = *comparison.values;
  std::string limit;
  if (values.has_limit) limit = fmt::format(" (limit {:g}%)", 100 * values.tolerance);
  if (values.error > values.tolerance) {
    limit = fmt::format(", which is much for {}; --tolerance makes that a failure",
                        comparison.reference().result.precision);
  }
  return fmt::format(
      "The values match: {}. From end to end, rounding moves the outputs by {}{:.3g}% of their "
      "largest value{}.",
      checks_passed(values), values.reordered.empty() ? "" : "at most ", 100 * values.error, limit);
}

std::string ranking_sentence(const Comparison& comparison, const Verdict& verdict) {
  if (comparison.lowered().size() == 1) {
    return fmt::format("{} is the only lowering (way to rewrite) that ran.", verdict.best());
  }
  const std::string among =
      fmt::format("Of the {} lowerings (ways to rewrite) that ran", comparison.lowered().size());
  const std::string_view proviso = comparison.has_mismatch() ? ", wrong ones aside" : "";
  if (verdict.fastest.size() == 1) {
    return fmt::format("{}, {} is the fastest{}.", among, verdict.best(), proviso);
  }
  return fmt::format(
      "{}, {} tie for fastest{}; {} is recommended, as the first in a fixed order of preference.",
      among, in_prose(verdict.fastest), proviso, verdict.best());
}

/// `auto` leaves a layer as it is if the hardware has native strides and they are the faster.
int64_t native_layers(const Comparison& comparison, const Verdict& verdict) {
  return std::ranges::count_if(
      comparison.variant(verdict.best()).result.layers,
      [](const runner::LayerResult& ran) { return ran.layer.lowering == name_of(Lowering::none); });
}

std::string choice_sentences(const Comparison& comparison, const Verdict& verdict) {
  const int64_t layers = std::ssize(verdict.rewritten_layers);
  const int64_t native = native_layers(comparison, verdict);
  const bool has_limits = comparison.limited_hardware().has_window_limits();
  std::string text =
      fmt::format("{} {} {}a stride larger than the kernel. {}", counted(layers, "layer"),
                  layers == 1 ? "has" : "have", has_limits ? "a window past a limit, or " : "",
                  ranking_sentence(comparison, verdict));
  if (native > 0) {
    text += fmt::format(" It leaves {} to the engine's native strides.", counted(native, "layer"));
  }
  return text;
}

std::string cycles_phrase(const Change<int64_t>& cycles, std::string_view baseline) {
  if (!cycles.is_significant) return "no difference";
  return fmt::format("{} {} ({} of the {} that {} takes)",
                     counted(std::abs(cycles.difference()), "cycle"),
                     cycles.difference() > 0 ? "more" : "fewer", percent_apart(cycles),
                     grouped(cycles.baseline), baseline);
}

CostText cost_text(std::string_view best, const Standing& standing, std::string_view abilities,
                   std::string_view habit) {
  CostText text{fmt::format("{} against {} (no rewrite: {}, {}):", best, standing.baseline,
                            abilities, habit)};
  const auto add = [&](const char* layers, const Change<int64_t>& cycles) {
    text.parts.push_back({layers, cycles_phrase(cycles, standing.baseline), cycles.is_significant});
  };
  add("Whole network", standing.cycles);
  add("Rewritten layers", standing.rewritten_cycles);
  if (standing.other_cycles.baseline != 0) add("Other layers", standing.other_cycles);
  return text;
}

std::string noise_sentence(const Standings& standings) {
  return fmt::format(
      "\"No difference\" means less than the noise of the compiler's scheduling: {:g}% of the "
      "baseline's cycles for the whole network ({} for reference, {} for reference-skip), or {:g}% "
      "of its energy.",
      100 * studies::kNoiseShare, counted(standings.reference.noise_cycles, "cycle"),
      grouped(standings.reference_skip.noise_cycles), 100 * studies::kEnergyNoiseShare);
}

}  // namespace

VerdictText verdict_text(const Comparison& comparison, const Verdict& verdict) {
  const Standings& best = verdict.standings.at(verdict.best());
  VerdictText text{.headline = verdict_headline(comparison, verdict),
                   .mismatches = mismatch_sentences(comparison),
                   .values = values_sentence(comparison),
                   .drift = drift_warning(comparison),
                   .noise = noise_sentence(best)};
  for (const auto& [variant, reason, grounds] : comparison.refusals) {
    text.refusals.push_back(
        fmt::format("{} cannot run: {}", variant, joined(split(reason, '\n'), " ")));
  }
  const isa::Hardware& hardware = comparison.limited_hardware();
  // Limits that no layer passes still change the area.
  if (!verdict.rewritten_layers.empty() || hardware.has_window_limits())
    text.silicon = silicon_verdict(comparison, verdict);
  if (verdict.rewritten_layers.empty()) return text;
  if (!comparison.has_mismatch() && native_layers(comparison, verdict) == 0)
    text.reason = reason_sentence(comparison, verdict, verdict.against_faster(verdict.best()));
  text.choice = choice_sentences(comparison, verdict);
  const std::string takes =
      comparison.reference().result.hardware.streams_lines() ? "streaming" : "fetching";
  const std::string_view abilities = native_abilities(hardware);
  text.costs = {
      cost_text(verdict.best(), best.reference, abilities, takes + " the skipped pixels too"),
      cost_text(verdict.best(), best.reference_skip, abilities, takes + " only the pixels used")};
  return text;
}

}  // namespace stridesim::report
