#include "report/schedule_json.hpp"

#include <nlohmann/json.hpp>

#include "report/json.hpp"
#include "runner/result_json.hpp"

namespace stridesim::report {
namespace {

void add_plan(nlohmann::ordered_json& step, const schedule::ConvPlan& plan) {
  const schedule::ConvTile& tile = plan.tile;
  const schedule::Slots& slots = plan.slots;
  step["tile"] = {{"pixels", tile.pixels},
                  {"groups", tile.columns.groups},
                  {"filters", tile.columns.filters},
                  {"channels", tile.reduction.channels},
                  {"taps", tile.reduction.taps}};
  step["outer"] = name_of(plan.outer);
  step["slots"] = {{"weights", slots.weights}, {"input", slots.input}, {"residual", slots.residual},
                   {"output", slots.output},   {"lists", slots.lists}, {"sums", slots.sums}};
  step["fetch"] = name_of(plan.fetch);
  if (plan.band) step["band"] = *plan.band;
}

void add_plan(nlohmann::ordered_json& step, const schedule::StreamPlan& plan) {
  step["buffer_bytes"] = plan.buffer_bytes;
}

nlohmann::ordered_json step_json(const schedule::Step& step, const schedule::Forecast& forecast) {
  nlohmann::ordered_json json = {{"kind", name_of(step.kind)}};
  std::visit([&](const auto& plan) { add_plan(json, plan); }, step.plan);
  if (step.split.cores > 1) {
    json["cores"] = step.split.cores;
    json["split"] = name_of(step.split.by);
  }
  json["result"] = name_of(step.result);
  json["sram_bytes"] = forecast.sram_bytes;
  json["estimated_cycles"] = forecast.cycles;
  return json;
}

}  // namespace

std::string json_text(const schedule::Decision& decision) {
  auto layers = nlohmann::ordered_json::array();
  auto forecast = decision.forecasts.begin();
  int64_t cycles = 0;
  for (const schedule::Group& group : decision.schedule.groups) {
    for (const schedule::Layer& layer : group.layers) {
      nlohmann::ordered_json json = {{"name", layer.name}};
      if (layer.lowering) json["lowering"] = name_of(*layer.lowering);
      if (&layer != group.layers.data()) {
        json["joins"] = true;
      } else if (group.stripes > 1) {
        json["stripes"] = group.stripes;
      }
      for (const schedule::Step& step : layer.steps) {
        cycles += forecast->cycles;
        json["steps"].push_back(step_json(step, *forecast++));
      }
      layers.push_back(std::move(json));
    }
  }
  return dumped(
      {{"schema", runner::kResultSchema}, {"estimated_cycles", cycles}, {"layers", layers}});
}

}  // namespace stridesim::report
