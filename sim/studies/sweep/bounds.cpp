#include "studies/sweep/bounds.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "compiler/bounds/bounds.hpp"
#include "compiler/pipeline.hpp"
#include "compiler/steps/outline.hpp"
#include "isa/cost/cost.hpp"
#include "isa/cost/prices.hpp"
#include "runner/yardsticks.hpp"

namespace stridesim::studies::sweep {
namespace {

// Keeps a bound below a figure that is equal to it but for rounding.
constexpr double kBelowRounding = 1 - 1e-9;

isa::Program layers_without_choice(const isa::Program& program) {
  isa::Program common;
  for (const isa::Layer& layer : program.layers) {
    if (!layer.lowering.empty()) continue;
    common.layers.push_back(layer);
    common.traffic.read_bytes += layer.work.compulsory.read_bytes;
    common.traffic.write_bytes += layer.work.compulsory.write_bytes;
  }
  return common;
}

runner::Counters counters_of_work(const isa::Program& program, const isa::Hardware& hardware) {
  runner::Counters least;
  least.cycles = runner::lower_bound_of(program, hardware).cycles;
  least.dram_read_bytes = program.traffic.read_bytes;
  least.dram_write_bytes =
      std::max<int64_t>(program.traffic.write_bytes - hardware.system_cache_bytes, 0);
  for (const isa::Layer& layer : program.layers) {
    const isa::Work products{.products = layer.work.products};
    least.compute_cycles +=
        hardware.system_cores * runner::lower_bound_of(products, hardware).cycles;
    for (const isa::Product& product : products.products)
      least.*runner::Counters::macs_in(product.type) +=
          isa::executed_macs(runner::conv_of(product), hardware);
  }
  return least;
}

bool mixes_types(const isa::Program& program) {
  std::set<ElementType> types;
  for (const isa::Layer& layer : program.layers) {
    for (const isa::Product& product : layer.work.products) types.insert(product.type);
  }
  return types.size() > 1;
}

/// A program with its layers' work and no instructions. Under `auto` each layer takes its first
/// lowering, with which the layers before it make the fewest pixels.
isa::Program work_at(const graph::Graph& network, const Point& point, Precision precision) {
  const graph::Graph lowered = compiler::lower(network, point.hardware, point.lowering, precision);
  isa::Program program;
  for (const std::span<const graph::Node> nodes : compiler::nodes_by_layer(lowered))
    program.layers.emplace_back().lowering = lowered.sources[nodes.front().source].lowering;
  compiler::add_bounds(lowered, std::vector<bool>(lowered.values.size()), point.hardware, program);
  return program;
}

}  // namespace

runner::Counters least_counters(const isa::Program& program, const Point& point) {
  runner::Counters least = point.lowering == Lowering::automatic
                               ? counters_of_work(layers_without_choice(program), point.hardware)
                               : counters_of_work(program, point.hardware);
  // The engine's time is priced by the types' shares of the MACs, and a share has no lower bound.
  if (mixes_types(program)) least.compute_cycles = 0;
  return least;
}

runner::Counters least_counters(const Sweep& sweep, const Workload& workload, Point point) {
  const graph::Graph network = network_at(workload, point.sizes);
  std::optional<runner::Counters> least;
  for (const Lowering lowering : sweep.lowerings) {
    point.lowering = lowering;
    try {
      runner::Counters own = least_counters(work_at(network, point, sweep.precision), point);
      for (const runner::CounterField& field : runner::kCounterFields)
        own.*field.member = std::min(own.*field.member, least.value_or(own).*field.member);
      least = own;
    } catch (const Error& refusal) {
      // A run would be refused in the same way, unless this computer is at fault.
      if (refusal.grounds().kind == RefusalKind::host) throw;
    }
  }
  return least.value_or(runner::Counters());
}

Performance least_performance(const Point& point, const runner::Counters& least) {
  Performance bound = performance_of(point, least);
  bound.energy_mj *= kBelowRounding;
  // A slow enough schedule draws only what every cycle takes.
  const double standing_watts =
      isa::Prices(point.hardware).standing_pj_per_cycle() * point.hardware.clock_mhz / 1e6;
  bound.watts = least.cycles > 0 ? standing_watts * kBelowRounding : 0;
  return bound;
}

}  // namespace stridesim::studies::sweep
