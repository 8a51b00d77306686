#include "report/json.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

#include "report/limit_text.hpp"
#include "report/mismatch.hpp"
#include "report/silicon.hpp"
#include "report/verdict_json.hpp"
#include "runner/figures.hpp"
#include "runner/result_json.hpp"

namespace stridesim::report {
namespace {

using Json = nlohmann::ordered_json;

Json values_json(const studies::ValueCheck& check, const std::vector<studies::Variant>& variants) {
  Json checks = Json::object();
  for (const studies::Variant& variant : variants) {
    const bool by_evaluator = &variant == &variants.front() || check.reorders(variant.name);
    checks[variant.name] = by_evaluator ? "rounding" : "exact";
  }
  Json mismatches = Json::array();
  for (const studies::Mismatch& mismatch : check.mismatches) {
    Json& entry =
        mismatches.emplace_back(Json{{"variant", mismatch.variant}, {"output", mismatch.output}});
    entry.update(mismatch_json(mismatch));
  }
  return {{"error", real_json(check.error)},
          {"tolerance", check.tolerance},
          {"checks", checks},
          {"mismatches", mismatches}};
}

Json removal_json(const std::optional<studies::Removal>& removal) {
  return {{"needed", is_needed(removal)},
          {"cycles_as_described", removal ? Json(removal->described_cycles) : Json()},
          {"cycles_without", removal && removal->cycles ? Json(*removal->cycles) : Json()}};
}

}  // namespace

std::string dumped(const Json& json) {
  return json.dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + '\n';
}

std::string json_text(const runner::Result& result) { return dumped(runner::to_json(result)); }

Json comparison_json(const studies::Comparison& comparison) {
  const studies::Verdict verdict = studies::verdict_of(comparison);
  Json json = {{"schema", runner::kResultSchema},
               {"outputs_match", nullptr},
               {"values", nullptr},
               {"limits", limits_json(comparison.limited_hardware())},
               {"refused", Json::object()},
               {"best_lowering", verdict.best()},
               {"verdict", silicon_verdict(comparison, verdict)},
               {"summary", summary_json(comparison, verdict)}};
  if (comparison.values) {
    json["outputs_match"] = !comparison.has_mismatch();
    json["values"] = values_json(*comparison.values, comparison.variants);
  }
  for (const studies::Refusal& refusal : comparison.refusals) {
    json["refused"][refusal.variant] = refusal.reason;
  }
  for (const auto& [name, result, needs] : comparison.lowered()) {
    json["needs"][name] = {{"slice_unit", removal_json(needs.slice_unit)},
                           {"native_strides", removal_json(needs.native_strides)}};
    for (const studies::Variant* native : {&comparison.reference(), &comparison.reference_skip()}) {
      json["break_even_area_share"][name][native->name] =
          runner::break_even_area_share(result.total.cycles, native->result.total.cycles);
    }
  }
  for (const studies::Variant& variant : comparison.variants) {
    json["variants"][variant.name] = runner::to_json(variant.result);
    json["stride_logic"][variant.name] = stride_hardware(variant);
  }
  return json;
}

std::string json_text(const studies::Comparison& comparison) {
  return dumped(comparison_json(comparison));
}

std::string json_text(const isa::Program& program) {
  return dumped({{"schema", runner::kResultSchema},
                 {"workload", program.workload},
                 {"lowering", program.lowering},
                 {"precision", program.precision},
                 {"objective", program.objective},
                 {"layer_count", program.layers.size()},
                 {"instruction_count", program.instructions.size()},
                 {"memory_bytes", program.memory_bytes}});
}

}  // namespace stridesim::report
