#include "report/verification.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "report/json.hpp"
#include "report/junit.hpp"
#include "report/layout.hpp"
#include "report/limit_text.hpp"
#include "report/mismatch.hpp"
#include "runner/result_json.hpp"

namespace stridesim::report {
namespace {

using studies::Verification;

std::string values_finding(const Verification& found) {
  if (found.differs_on_hardware) {
    return printable(fmt::format("{} matches {} on the host, but NOT on the simulated hardware in "
                                 "{}. The first difference: ",
                                 found.lowered, found.source, found.result.value().precision)) +
           mismatch_text(found.first_difference.value());
  }
  if (found.first_difference) {
    return printable(fmt::format("{} DOES NOT compute the values of {}. The first difference: ",
                                 found.lowered, found.source)) +
           mismatch_text(*found.first_difference);
  }
  std::string text = printable(
      fmt::format("{} computes the values of {}, in the {} that they share.", found.lowered,
                  found.source, counted(found.compared_tensors, "tensor")));
  if (!found.reused_names.empty()) {
    text += printable(
        fmt::format(" It gives {} another meaning, first '{}', but that changes no output.",
                    counted(std::ssize(found.reused_names), "name"), found.reused_names.front()));
  }
  if (!found.result) return text;
  return text + fmt::format(
                    " On the simulated hardware each layer is within rounding, and the outputs are "
                    "within {:.3g}% of the source's.",
                    100 * found.error);
}

std::string convs_finding(const Verification& found) {
  std::vector<std::string> reasons;
  reasons.reserve(found.unrunnable_convs.size());
  for (const auto& [name, reason] : found.unrunnable_convs)
    reasons.push_back(fmt::format("'{}': {}.", name, reason));
  return printable("It has Convs that the engine CANNOT run. " + joined(reasons, " "));
}

std::string cycles_finding(const Verification& found) {
  if (!found.result) return "It was not simulated, since no lowering lets the hardware run those.";
  return fmt::format(
      "It takes {} cycles{}.", grouped(found.result->total.cycles),
      found.unrunnable_convs.empty() ? "" : ", once the auto lowering has rewritten those");
}

std::vector<std::string> findings(const Verification& found) {
  if (found.unrunnable_convs.empty()) return {values_finding(found), cycles_finding(found)};
  return {values_finding(found), convs_finding(found), cycles_finding(found)};
}

std::string baseline_table(const Verification& found) {
  if (!found.result || found.source_cycles.empty()) return "";
  Table table(1);
  table.add({"The source as", "Cycles", "This lowering against it"});
  for (const auto& [variant, cycles] : found.source_cycles) {
    table.add({variant, grouped(cycles), change(found.result->total.cycles, cycles)});
  }
  const std::string limits = limits_text(found.result->hardware);
  return '\n' + table.text() +
         (limits.empty() ? "" : paragraph(fmt::format("The references run without {}.", limits)));
}

}  // namespace

std::string terminal_text(const Verification& verification) {
  std::string text;
  for (const std::string& finding : findings(verification)) text += paragraph(finding);
  const std::optional<studies::Mismatch>& wrong = verification.first_difference;
  if (wrong && !wrong->command.empty()) text += "To repeat it: " + printable(wrong->command) + '\n';
  return text + baseline_table(verification);
}

std::string json_text(const Verification& verification) {
  using Tree = nlohmann::ordered_json;
  const std::optional<runner::Result>& result = verification.result;
  Tree json = {{"schema", runner::kResultSchema},
               {"source", verification.source},
               {"lowered", verification.lowered},
               {"passed", verification.passes()},
               {"outputs_match", !verification.first_difference},
               {"first_difference", nullptr},
               {"compared_tensors", verification.compared_tensors},
               {"reused_names", verification.reused_names},
               {"error", result ? real_json(verification.error) : nullptr},
               {"unrunnable_convs", Tree::array()},
               {"cycles", result ? Tree(result->total.cycles) : nullptr},
               {"source_cycles", Tree::object()},
               {"summary", findings(verification)},
               {"result", result ? runner::to_json(*result) : nullptr}};
  if (const std::optional<studies::Mismatch>& wrong = verification.first_difference) {
    Tree& entry =
        json["first_difference"] = {{"name", wrong->output}, {"text", mismatch_text(*wrong)}};
    entry.update(mismatch_json(*wrong));
  }
  for (const auto& [name, reason] : verification.unrunnable_convs) {
    json["unrunnable_convs"].push_back({{"name", name}, {"reason", reason}});
  }
  for (const auto& [variant, cycles] : verification.source_cycles)
    json["source_cycles"][variant] = cycles;
  return dumped(json);
}

std::string junit_text(const Verification& verification) {
  const auto test = [&](const char* name, bool passes, const std::string& message) {
    return JunitCase{"verify." + printable(verification.lowered), name,
                     passes ? JunitCase::Outcome::passed : JunitCase::Outcome::failure, message,
                     terminal_text(verification)};
  };
  return junit_suite(
      "stridesim verify",
      {test("values", !verification.first_difference, values_finding(verification)),
       test("convs", verification.unrunnable_convs.empty(), convs_finding(verification))});
}

}  // namespace stridesim::report
