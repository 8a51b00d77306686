#include "report/verdict_json.hpp"

#include <nlohmann/json.hpp>

#include "report/silicon.hpp"
#include "report/verdict_text.hpp"
#include "studies/noise.hpp"

namespace stridesim::report {
namespace {

using Json = nlohmann::ordered_json;

template <typename Number>
Json change_json(const studies::Change<Number>& figure) {
  return {{"value", figure.value},
          {"baseline", figure.baseline},
          {"significant", figure.is_significant}};
}

Json standing_json(const studies::Standing& standing) {
  return {{"noise_cycles", standing.noise_cycles},
          {"cycles", change_json(standing.cycles)},
          {"rewritten_cycles", change_json(standing.rewritten_cycles)},
          {"other_cycles", change_json(standing.other_cycles)},
          {"energy_pj", change_json(standing.energy_pj)},
          {"area_mm2", change_json(standing.area_mm2)}};
}

Json words_json(const VerdictText& text) {
  Json costs = Json::array();
  for (const CostText& against : text.costs) {
    Json parts = Json::object();
    for (const CostText::Part& part : against.parts) parts[part.layers] = part.cost;
    costs.push_back({{"title", against.title}, {"parts", parts}});
  }
  return {{"headline", text.headline},
          {"reason", text.reason},
          {"mismatches", text.mismatches},
          {"values", text.values},
          {"choice", text.choice},
          {"refusals", text.refusals},
          {"costs", costs},
          {"silicon", text.silicon},
          {"noise", text.noise}};
}

}  // namespace

Json summary_json(const studies::Comparison& comparison, const studies::Verdict& verdict) {
  Json json = {{"rewritten_layers", verdict.rewritten_layers},
               {"fastest", verdict.fastest},
               {"fastest_without_slice_unit", nullptr},
               {"noise_share", studies::kNoiseShare},
               {"energy_noise_share", studies::kEnergyNoiseShare},
               {"text", words_json(verdict_text(comparison, verdict))}};
  if (const std::optional<TimedLowering> run = fastest_without_slice_unit(comparison))
    json["fastest_without_slice_unit"] = {{"lowering", run->name}, {"cycles", run->cycles}};
  for (const studies::Variant& variant : comparison.variants) {
    const auto& [dense, skip] = verdict.standings.at(variant.name);
    json["standings"][variant.name] = {{dense.baseline, standing_json(dense)},
                                       {skip.baseline, standing_json(skip)}};
  }
  return json;
}

}  // namespace stridesim::report
