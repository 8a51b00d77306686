#pragma once

#include "runner/result.hpp"

// The estimate of a run's energy. docs/estimates.md gives an overview.
namespace stridesim::runner {

enum class Component {
  array,
  accumulators,
  sram,
  vector,
  interconnect,
  cache,
  dram,
  slice,
  pad,
  addresses,
  lines,
  decoder,
  clock,
  leakage
};
constexpr auto names_of(Component /*tag*/) {
  return spelled("array", "accumulators", "sram", "vector", "interconnect", "cache", "dram",
                 "slice", "pad", "addresses", "lines", "decoder", "clock", "leakage");
}

struct Energy {
  PerEnum<Component, double> pj;

  double total_pj() const;
};

/// Event counts and time, at the prices of isa/cost/prices.hpp.
Energy estimate_energy(const Counters& counters, const isa::Hardware& hardware);

}  // namespace stridesim::runner
