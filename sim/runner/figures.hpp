#pragma once

#include "isa/cost/area.hpp"
#include "runner/energy.hpp"
#include "runner/result.hpp"

// Figures that follow from a result's counters and its hardware, for a layer or a whole run.
namespace stridesim::runner {

enum class Bottleneck {
  none,
  array,
  memory,
  decoder,
  sram,
  output_stage,
  vector,
  slice,
  pad,
  copy,
  other_cores
};
constexpr auto names_of(Bottleneck /*tag*/) {
  return spelled("none", "array", "memory", "decoder", "sram", "output_stage", "vector", "slice",
                 "pad", "copy", "other_cores");
}

/// The part of the hardware that takes the most cycles; `none` if there are no cycles.
Bottleneck bottleneck(const Counters& counters, const isa::Hardware& hardware);

/// With every multiplier of every core busy, in the types and modes that ran.
double peak_macs_per_cycle(const Counters& counters, const isa::Hardware& hardware);

/// The share of the multipliers' time that goes to the source network's products, from 0 to 1.
double utilization(const Counters& counters, const isa::Hardware& hardware);

/// The share of the native design's area that dropping its stride logic must save, for a lowering
/// to give the same throughput per area. Negative if the lowering is the faster.
double break_even_area_share(int64_t lowered_cycles, int64_t native_cycles);

}  // namespace stridesim::runner
