#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "base/tensor.hpp"
#include "isa/hardware.hpp"
#include "isa/program.hpp"

namespace stridesim::runner {

/// What a cycle went to. Each cycle has exactly one cause.
enum class Cause {
  compute,         ///< The array's time if every multiplier were busy.
  array_underuse,  ///< The rest of the array's time: idle rows and columns, and its start-up.
  sram_conflict,   ///< The engine is held up by the SRAM's ports.
  input_wait,
  weight_wait,
  output_stage,
  store_wait,
  pad,
  slice,
  vector,
};
constexpr auto names_of(Cause /*tag*/) {
  return spelled("compute", "array_underuse", "sram_conflict", "input_wait", "weight_wait",
                 "output_stage", "store_wait", "pad", "slice", "vector");
}

/// The figures that a layer and a whole run have alike. A run's are the sums of its layers'.
struct Counters {
  int64_t cycles = 0;
  int64_t compute_cycles = 0;  ///< The conv engine's busy time without stalls.
  int64_t macs = 0;
  int64_t dram_read_bytes = 0;
  int64_t dram_write_bytes = 0;
  PerEnum<Cause, int64_t> cycle_causes;

  bool operator==(const Counters&) const = default;
};

/// A counter's name in JSON and CSV.
struct CounterField {
  std::string_view name;
  int64_t Counters::*member;
};
inline constexpr std::array kCounterFields = {
    CounterField{"cycles", &Counters::cycles},
    CounterField{"compute_cycles", &Counters::compute_cycles},
    CounterField{"macs", &Counters::macs},
    CounterField{"dram_read_bytes", &Counters::dram_read_bytes},
    CounterField{"dram_write_bytes", &Counters::dram_write_bytes},
};

struct LayerResult {
  isa::Layer layer;
  Counters counters;  ///< Cycles run from the previous layer's last retirement to its own.

  bool operator==(const LayerResult&) const = default;
};

struct Result {
  std::string workload;
  std::string lowering;
  std::string precision;
  isa::Hardware hardware;
  Counters total;
  std::vector<LayerResult> layers;
  std::vector<Tensor> outputs;  ///< In the model's order, shapes and types; none if timing-only.
};

}  // namespace stridesim::runner
