#include "runner/simulate.hpp"

#include "report/json.hpp"
#include "runner/timing.hpp"
#include "stridesim/stridesim.hpp"

namespace stridesim {
namespace {

Counts counts_of(const runner::Counters& counters) {
  return {.cycles = counters.cycles,
          .compute_cycles = counters.compute_cycles,
          .macs = counters.macs,
          .dram_read_bytes = counters.dram_read_bytes,
          .dram_write_bytes = counters.dram_write_bytes};
}

Result result_of(const runner::Result& full) {
  Result result{counts_of(full.total), {}, full.outputs, report::json_text(full)};
  for (const runner::LayerResult& layer : full.layers) {
    result.layers.push_back({counts_of(layer.counters), layer.layer.name, layer.layer.op});
  }
  return result;
}

}  // namespace

Result simulate(const Program& program, const std::vector<Tensor>& inputs) {
  program.require_values();
  return result_of(runner::simulate(program.code(), program.hardware().keys(), {.inputs = inputs}));
}

Result simulate_timing(const Program& program) {
  return result_of(runner::simulate_timing(program.code(), program.hardware().keys()));
}

}  // namespace stridesim
