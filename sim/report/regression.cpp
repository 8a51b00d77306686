#include "report/regression.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/text.hpp"
#include "report/json.hpp"
#include "report/junit.hpp"
#include "report/layout.hpp"
#include "runner/result_json.hpp"

namespace stridesim::report {
namespace {

using Json = nlohmann::ordered_json;
using studies::regress::Coverage;
using studies::regress::Finding;
using studies::regress::Regression;
using studies::regress::Reproduction;
using studies::regress::Status;

std::string coverage_table(const Regression& regression) {
  Table table(2);
  table.add({"Covered", "", "Cases"});
  std::string_view group;
  for (const Coverage& row : regression.coverage) {
    table.add({std::string(row.group == group ? "" : row.group), row.name, grouped(row.cases)});
    group = row.group;
  }
  return table.text() + '\n';
}

std::string refusal_table(const Regression& regression) {
  if (regression.refusals.empty()) return "";
  Table table(2);
  table.add({"Refused for", "Variant", "Cases"});
  for (const auto& [cause, cases] : regression.refusals) {
    table.add({cause.first, cause.second, grouped(cases)});
  }
  return table.text() + '\n';
}

std::string in_words(const Finding& finding) {
  return printable(
      fmt::format("{} in {}: {}", name_of(finding.status), finding.variant, finding.detail));
}

std::string in_words(const Reproduction& failure) {
  return fmt::format("Case {}, shrunk: {}\n  {}\n", failure.index, in_words(failure.finding),
                     printable(failure.command));
}

Json to_json(int64_t index, const Finding& finding) {
  Json json = {{"case", index},
               {"status", name_of(finding.status)},
               {"variant", finding.variant},
               {"detail", finding.detail}};
  if (finding.status == Status::wrong_value) json["index"] = finding.index;
  return json;
}

JunitCase junit_case(const Regression& regression, int64_t index) {
  const Finding& finding = regression.cases[index];
  JunitCase test{fmt::format("regress.seed{}", regression.seed), fmt::format("case{}", index)};
  if (finding.status == Status::passed) return test;
  test.outcome = finding.status == Status::wrong_value ? JunitCase::Outcome::failure
                 : finding.status == Status::fault     ? JunitCase::Outcome::error
                                                       : JunitCase::Outcome::skipped;
  test.message = in_words(finding);
  const auto shrunk = std::ranges::find(regression.reproductions, index, &Reproduction::index);
  if (shrunk != regression.reproductions.end()) test.details = in_words(*shrunk);
  return test;
}

}  // namespace

std::string terminal_text(const Regression& regression) {
  std::string text = coverage_table(regression) + refusal_table(regression);
  for (const Reproduction& failure : regression.reproductions) text += in_words(failure) + '\n';
  return text + fmt::format("{} with seed {}: {}.\n", counted(std::ssize(regression.cases), "case"),
                            regression.seed,
                            tally({{regression.count(Status::passed), "passed"},
                                   {regression.count(Status::refused), "refused by the hardware"},
                                   {regression.failures(), "failed"}}));
}

std::string json_text(const Regression& regression) {
  Json json = {{"schema", runner::kResultSchema},
               {"seed", regression.seed},
               {"cases", regression.cases.size()},
               {"passed", regression.count(Status::passed)},
               {"refused", regression.count(Status::refused)},
               {"failed", regression.failures()},
               {"coverage", Json::object()},
               {"refusals", Json::object()},
               {"failures", Json::array()},
               {"shrunk", Json::array()}};
  for (const Coverage& row : regression.coverage) {
    json["coverage"][lower_case(row.group)][row.name] = row.cases;
  }
  for (const auto& [cause, cases] : regression.refusals) {
    json["refusals"][cause.first][cause.second] = cases;
  }
  for (int64_t index = 0; index < std::ssize(regression.cases); ++index) {
    const Finding& finding = regression.cases[index];
    if (finding.is_failure()) json["failures"].push_back(to_json(index, finding));
  }
  for (const Reproduction& failure : regression.reproductions) {
    Json& entry = json["shrunk"].emplace_back(to_json(failure.index, failure.finding));
    entry["workload"] = failure.workload;
    entry["command"] = failure.command;
  }
  return dumped(json);
}

std::string junit_text(const Regression& regression) {
  std::vector<JunitCase> cases(regression.cases.size());
  for (int64_t index = 0; index < std::ssize(cases); ++index)
    cases[index] = junit_case(regression, index);
  return junit_suite("stridesim regress", cases);
}

}  // namespace stridesim::report
