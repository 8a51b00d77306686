#include "base/text.hpp"
#include "report/cost_tables.hpp"
#include "report/layout.hpp"
#include "report/limit_text.hpp"
#include "report/rates_text.hpp"
#include "report/silicon.hpp"
#include "report/terminal.hpp"
#include "report/verdict_text.hpp"

namespace stridesim::report {
namespace {

std::string cost_lines(const CostText& cost) {
  Table table(2);
  for (const auto& [layers, words] : cost.parts) table.add({"  " + layers, words});
  return paragraph(cost.title) + table.text();
}

std::string verdict_lines(const VerdictText& verdict) {
  std::string text = paragraph(verdict.headline);
  if (!verdict.reason.empty()) text += paragraph(verdict.reason);
  // Not wrapped, so that a command can be copied.
  for (const std::string& mismatch : verdict.mismatches) text += printable(mismatch) + '\n';
  text += paragraph(verdict.values) + '\n';
  if (!verdict.choice.empty()) text += paragraph(verdict.choice);
  for (const std::string& refusal : verdict.refusals) text += paragraph(refusal);
  for (const CostText& cost : verdict.costs) text += cost_lines(cost);
  if (!verdict.silicon.empty()) text += '\n' + paragraph(verdict.silicon);
  return text + paragraph(verdict.noise);
}

}  // namespace

std::string terminal_text(const studies::Comparison& comparison) {
  const studies::Verdict verdict = studies::verdict_of(comparison);
  std::string text = verdict_lines(verdict_text(comparison, verdict)) + '\n';
  text += headline(comparison.reference().result);
  if (verdict.rewritten_layers.empty()) {  // The verdict has not introduced the references.
    text += "reference and reference-skip run the original on engines that take any stride.\n";
  }
  text += "In the tables, = is exactly equal, and \"no diff.\" is within the noise.\n";
  text += network_cost_table(comparison, verdict) + '\n';
  text += paragraph(
      "Each variant is priced with the stride logic shown. Energy, power and area are estimates." +
      baselines_lack_limits(comparison.limited_hardware()));
  text += silicon_table(comparison, verdict) + '\n' + rates_table(comparison);
  if (verdict.rewritten_layers.size() > 1) text += '\n' + layer_cost_table(comparison, verdict);
  return text;
}

}  // namespace stridesim::report
