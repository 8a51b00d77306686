#include "compiler/decide/energy_weights.hpp"

#include <algorithm>

#include "compiler/cost/timing.hpp"
#include "isa/cost/cost.hpp"
#include "isa/cost/prices.hpp"

namespace stridesim::compiler {
namespace {

// The percent of the cycles that a search gives up to save a percent of the energy. The first only
// breaks ties.
constexpr double kUsualWeight = 0.05;
constexpr double kFrugalWeight = 0.5;

// To the energy objective, a cycle costs what is paid in every cycle, such as leakage. It is never
// less than this share of a typical cycle's energy, so that a chip that leaks nothing still
// finishes.
constexpr double kLeastStandingShare = 0.01;

/// Roughly the energy of a cycle, which sets the scale of the weights. It is the same whatever
/// the lowering and the SRAM, so that those rank a step's plans alike.
double typical_pj_per_cycle(const graph::Graph& unlowered, const isa::Hardware& hardware) {
  const auto bytes_in = [&](graph::ValueId id) {
    const graph::Value& value = unlowered.values[id];
    return as_real(element_count(value.shape)) * as_real(bytes_of(value.type));
  };
  const isa::Prices prices(hardware);
  double cycles = 0;
  double energy_pj = 0;
  double bytes = 0;
  for (const graph::Node& node : unlowered.nodes) {
    bytes += bytes_in(node.output);
    if (!std::holds_alternative<graph::Conv>(node.primitive)) continue;
    const graph::ValueId weights = node.inputs[graph::Conv::kWeights];
    const Shape& shape = unlowered.values[weights].shape;
    const double macs = as_real(element_count(unlowered.values[node.output].shape)) *
                        as_real(element_count(shape) / shape.front());
    bytes += bytes_in(weights);
    cycles += macs / as_real(hardware.conv_rows * hardware.conv_cols);
    energy_pj += macs * isa::clocked_mac_pj(unlowered.values[node.inputs[0]].type, hardware);
  }
  cycles += bytes / isa::memory_pace(hardware).bytes_per_cycle;
  energy_pj += bytes * prices.dram.read_pj_per_byte + cycles * prices.dram_pj_per_cycle;
  return energy_pj > 0 ? energy_pj / cycles : kForever;
}

}  // namespace

EnergyWeights energy_weights(const graph::Graph& unlowered, const isa::Hardware& hardware,
                             Objective objective) {
  const double typical_pj = typical_pj_per_cycle(unlowered, hardware);
  const double frugal = kFrugalWeight / typical_pj;
  if (objective == Objective::cycles) return {kUsualWeight / typical_pj, frugal};
  const double standing_pj = isa::Prices(hardware).standing_pj_per_cycle();
  return {1 / std::max(standing_pj, kLeastStandingShare * typical_pj), frugal};
}

}  // namespace stridesim::compiler
