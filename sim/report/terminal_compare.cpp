#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "report/cost_tables.hpp"
#include "report/layout.hpp"
#include "report/limit_text.hpp"
#include "report/rates_text.hpp"
#include "report/silicon.hpp"
#include "report/terminal.hpp"
#include "report/verdict_text.hpp"
#include "studies/noise.hpp"

namespace stridesim::report {
namespace {

std::string cost_lines(const CostText& cost) {
  Table table(2);
  for (const auto& [layers, words, differs] : cost.parts) {
    if (differs) table.add({"  " + layers, words});
  }
  const std::string rows = table.text();
  return rows.empty() ? "" : paragraph(cost.title) + rows;
}

std::string answer_lines(const VerdictText& verdict) {
  std::string text = paragraph(verdict.headline);
  if (!verdict.reason.empty()) text += paragraph(verdict.reason);
  // Not wrapped, so that a command can be copied.
  for (const std::string& mismatch : verdict.mismatches) text += printable(mismatch) + '\n';
  return text;
}

std::string legend(const studies::Comparison& comparison, const studies::Verdict& verdict) {
  const bool has_spare = std::ranges::any_of(comparison.variants, [](const studies::Variant& each) {
    return stride_hardware(each).find("(spare)") != std::string::npos;
  });
  return paragraph(fmt::format(
      "Both references run the original with native strides: dense fetches unused pixels, and "
      "skip does not. Changes are against {}; \"no diff.\" is under {:g}% of the cycles or {:g}% "
      "of the energy.{}{}",
      verdict.against_faster(verdict.best()).baseline, 100 * studies::kNoiseShare,
      100 * studies::kEnergyNoiseShare,
      comparison.limited_hardware().has_window_limits() ? " The references have no limits." : "",
      has_spare ? " Spare logic is priced, but saves no cycles." : ""));
}

std::string brief_text(const studies::Comparison& comparison, const studies::Verdict& verdict) {
  const VerdictText words = verdict_text(comparison, verdict);
  std::string text = answer_lines(words);
  if (comparison.has_mismatch()) return text + "--details prints the costs.\n";
  if (!words.drift.empty()) text += paragraph(words.drift);
  if (verdict.rewritten_layers.empty()) {
    return text +
           fmt::format("It takes {}. --details prints the rest.\n",
                       counted(comparison.variant(verdict.best()).result.total.cycles, "cycle"));
  }
  text += paragraph(needs_sentence(comparison, verdict)) + '\n' +
          headline(comparison.reference().result) + variant_table(comparison, verdict) +
          legend(comparison, verdict) + costliest_layers(comparison, verdict);
  std::vector<std::string> refused;
  for (const studies::Refusal& refusal : comparison.refusals) refused.push_back(refusal.variant);
  if (refused.empty()) return text + "--details prints the rest.\n";
  return text + in_prose(refused) + " cannot run. --details says why, and prints the rest.\n";
}

std::string verdict_lines(const VerdictText& verdict) {
  std::string text = answer_lines(verdict) + paragraph(verdict.values) + '\n';
  if (!verdict.choice.empty()) text += paragraph(verdict.choice);
  for (const std::string& refusal : verdict.refusals) text += paragraph(refusal);
  for (const CostText& cost : verdict.costs) text += cost_lines(cost);
  if (!verdict.silicon.empty()) text += '\n' + paragraph(verdict.silicon);
  return text + paragraph(verdict.noise);
}

}  // namespace

std::string terminal_text(const studies::Comparison& comparison, Length length) {
  const studies::Verdict verdict = studies::verdict_of(comparison);
  if (length == Length::brief) return brief_text(comparison, verdict);
  std::string text = verdict_lines(verdict_text(comparison, verdict)) + '\n';
  text += headline(comparison.reference().result);
  text += paragraph(
      "reference and reference-skip run the original on engines that take any stride. In the "
      "tables, = is exactly equal, and \"no diff.\" is within the noise.");
  text += network_cost_table(comparison, verdict) + '\n';
  text += paragraph(
      "Each variant is priced with the stride logic shown. Energy, power and area are estimates." +
      baselines_lack_limits(comparison.limited_hardware()));
  text += silicon_table(comparison, verdict) + '\n' + rates_table(comparison);
  if (verdict.rewritten_layers.size() > 1) text += '\n' + layer_cost_table(comparison, verdict);
  return text;
}

}  // namespace stridesim::report
