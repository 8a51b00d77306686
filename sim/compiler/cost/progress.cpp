#include "compiler/cost/progress.hpp"

#include <cmath>

namespace stridesim::compiler {
namespace {

/// When the first `share` of the latest result is in place.
double written(const Progress& progress, double share) {
  const double in_last_pass = std::ceil(share * progress.parts) / progress.parts;
  const double left = (1 - in_last_pass) / progress.passes;
  return progress.done - left * (progress.worked - progress.begun);
}

}  // namespace

Progress Progress::after(const StepCost& next, bool reads_latest, int64_t spare_bytes,
                         const Machine& machine) const {
  const Timing& timing = next.timing;
  const double input_ready = reads_latest ? written(*this, next.first_share) : begun;
  const int64_t early_bytes = spare_bytes - busy_bytes - next.unloaded_bytes;

  double memory_start = memory_free;
  if (next.load_cycles_per_byte > 0) {
    const double lead = static_cast<double>(std::max<int64_t>(early_bytes, 0)) * next.load_cycles_per_byte;
    memory_start = std::max(memory_start, worked - lead);
  }
  if (next.loads_input && reads_latest) {
    memory_start = std::max(memory_start, input_ready - next.before_input_cycles);
  }

  // Each of these waits is as good as a late start of the unit.
  const double may_begin = early_bytes >= 0 ? input_ready : std::max(input_ready, worked);
  double start = std::max(worker_free[next.worker], may_begin);
  start = std::max(start, may_begin + next.after_input_cycles - timing.unit_to_unit);
  if (reads_latest) {
    start = std::max(start, done + next.first_input_cycles - (1 - next.last_share) * timing.unit_to_unit);
  }

  const double end = std::max(start + timing.unit_to_unit, memory_start + timing.memory_to_unit);
  Progress result = *this;
  result.worker_free[next.worker] = end;
  result.memory_free = std::max(memory_start + timing.memory_to_memory, start + timing.unit_to_memory);
  result.effort += next.effort;
  result.begun = std::min(end - timing.unit_to_unit, std::max(start, memory_start));
  result.worked = std::max(worked, end);
  result.done = std::max({done, end + next.tail_cycles,
                          next.stores ? result.memory_free + machine.latency_cycles : 0});
  result.passes = next.passes;
  result.parts = next.parts;
  result.busy_bytes = next.busy_bytes;
  return result;
}

}  // namespace stridesim::compiler
