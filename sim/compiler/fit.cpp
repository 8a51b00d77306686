#include "compiler/fit.hpp"

#include <fmt/core.h>

#include "compiler/decide/plan_cache.hpp"
#include "compiler/emit/memory_map.hpp"
#include "compiler/emit/tile_limit.hpp"

namespace stridesim::compiler {
namespace {

/// The fastest that fits.
schedule::Plan plan_alone(const Step& step, PlanCache& plan_cache) {
  const isa::Hardware& hardware = plan_cache.machine().hardware;
  const int64_t room_bytes = usable_sram_bytes(hardware);
  const Front& front = plan_cache.front(with_homes(step.work, {}), step.fetch, room_bytes);
  const std::vector<const Option*> fitting = front.contenders(room_bytes);
  if (!fitting.empty()) return fitting.front()->plan;
  throw Error("",
              fmt::format("its smallest tiles need {} bytes of SRAM, but sram.bytes is {}",
                          front.least_bytes(), hardware.sram_bytes),
              Grounds::hardware("sram.bytes"));
}

schedule::Group layer_alone(const OutlineLayer& layer, PlanCache& plan_cache) {
  schedule::Layer alone{layer.name};
  for (const Step& step : layer.steps) {
    alone.steps.push_back(
        {kind_of(step.work), schedule::Home::memory, plan_alone(step, plan_cache)});
  }
  return {.layers = {alone}};
}

}  // namespace

Misfits misfits_of(const graph::Graph& lowered, const isa::Hardware& hardware) {
  const Machine machine(hardware);
  PlanCache plan_cache(machine);
  const Outline outline = outline_of(lowered, hardware);
  Misfits misfits;
  schedule::Schedule schedule;
  for (const OutlineLayer& layer : outline.layers) {
    try {
      schedule.groups.push_back(layer_alone(layer, plan_cache));
    } catch (const Error& refusal) {
      misfits.nodes.emplace_back(lowered, layer.source, refusal);
    }
  }
  if (!misfits.nodes.empty()) return misfits;
  try {
    const MemoryMap memory(outline, hardware);  // It refuses what passes the limit.
    require_tiles_within_limit(outline, schedule, hardware);
  } catch (const Error& refusal) {
    misfits.whole = refusal;
  }
  return misfits;
}

}  // namespace stridesim::compiler
