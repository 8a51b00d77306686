#include "studies/regress/regress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "formats/workload.hpp"
#include "studies/compare.hpp"
#include "studies/regress/generate.hpp"
#include "studies/regress/kinds.hpp"
#include "studies/regress/shrink.hpp"

namespace stridesim::studies::regress {
namespace {

Case case_at(const Request& request, int64_t index) {
  const std::vector<std::string>& models = request.models;
  return generate(request.seed, index, request.pins,
                  models.empty() ? "" : models[index % std::ssize(models)]);
}

/// Refuses bad hardware and models once, here, where every case would otherwise fail on them.
void check(const Request& request) {
  const isa::Hardware hardware = hardware_of(case_at(request, 0));
  if (request.models.empty() && !request.pins.sizes.empty()) {
    throw Error("--dim", "random networks have no dynamic sizes; name a network");
  }
  for (int64_t index = 0; index < std::ssize(request.models); ++index) {
    const graph::Graph source = network_of(case_at(request, index));
    require_values(source);
    if (compiler::has_values(source, hardware, Precision::standard)) continue;
    throw Error("conv.types",
                fmt::format("{} has no values in int8; list a float type first", source.origin),
                Grounds::hardware("conv.types"));
  }
}

void record(Regression& regression, const Case& test, const Verdict& verdict) {
  std::vector<Kind> kinds = kinds_of(test);
  kinds.push_back({"Schedules", "groups in stripes", verdict.has_groups});
  for (const Lowering lowering : all_of<Lowering>()) {
    if (lowering == Lowering::none) continue;
    const auto found = std::ranges::find(verdict.findings, name_of(lowering), &Finding::variant);
    kinds.push_back({"Lowerings", name_of(lowering),
                     found != verdict.findings.end() && found->status != Status::refused});
  }
  regression.coverage.resize(kinds.size());
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    Coverage& row = regression.coverage[i];
    row.group = kinds[i].group;
    row.name = kinds[i].name;
    if (kinds[i].applies && verdict.summary().status != Status::refused) ++row.cases;
  }
  for (const Finding& finding : verdict.findings) {
    if (finding.status == Status::refused) ++regression.refusals[{finding.key, finding.variant}];
  }
}

Reproduction reproduce(const Request& request, int64_t index, Finding finding) {
  const auto still_fails = [&](const Case& test) {
    Finding found;
    judge(
        1, [&](int64_t /*only*/) { return test; }, request.lower,
        [&](int64_t /*only*/, const Verdict& verdict) { found = verdict.summary(); });
    if (found.status != finding.status) return false;
    finding = found;
    return true;
  };
  Case test = case_at(request, index);
  for (const Lowering lowering : rewriting_lowerings(hardware_of(test))) {
    test.lowering = lowering;
    if (still_fails(test)) break;
    test.lowering.reset();
  }
  test = shrink(test, still_fails);

  std::string workload = test.model;
  if (workload.empty()) {
    workload = std::filesystem::path(request.folder) /
               fmt::format("seed{}-case{}.yaml", request.seed, index);
    write_file(workload,
               fmt::format("# {}\n{}", printable(command_for(test, workload)), to_yaml(test)));
  }
  return {index, test, finding, workload, command_for(test, workload)};
}

}  // namespace

int64_t Regression::count(Status status) const {
  return std::ranges::count(cases, status, &Finding::status);
}

Regression run_regression(const Request& request) {
  check(request);
  Regression regression{.seed = request.seed, .cases = std::vector<Finding>(request.cases)};
  double done = 0;
  judge(
      request.cases, [&](int64_t index) { return case_at(request, index); }, request.lower,
      [&](int64_t index, const Verdict& verdict) {
        regression.cases[index] = verdict.summary();
        record(regression, case_at(request, index), verdict);
        if (request.progress) request.progress(++done / static_cast<double>(request.cases));
      });
  if (regression.count(Status::refused) == request.cases) {
    throw Error("the hardware refused every case", regression.cases.front().detail);
  }
  for (int64_t index = 0; index < request.cases; ++index) {
    if (std::ssize(regression.reproductions) == request.shrink_limit) break;
    if (!regression.cases[index].is_failure()) continue;
    regression.reproductions.push_back(reproduce(request, index, regression.cases[index]));
  }
  return regression;
}

}  // namespace stridesim::studies::regress
