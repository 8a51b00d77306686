#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/element.hpp"
#include "isa/hardware/hardware.hpp"
#include "isa/program/program.hpp"
#include "runner/activity.hpp"
#include "runner/yardsticks.hpp"
#include "stridesim/tensor.hpp"

namespace stridesim::runner {

/// What a cycle went to. Each cycle has exactly one cause.
enum class Cause {
  compute,         ///< The array's time if every multiplier were busy.
  array_underuse,  ///< The rest of the array's time: idle rows and columns, and its start-up.
  sram_conflict,   ///< The engine is held up by the SRAM's ports.
  input_wait,
  weight_wait,
  decoder,  ///< A load is held up by the weight decoder, and not by the memory.
  output_stage,
  store_wait,
  pad,
  slice,
  copy,  ///< A move that neither slices nor pads.
  vector,
  other_cores,  ///< The first core has nothing to do until they finish.
};
constexpr auto names_of(Cause /*tag*/) {
  return spelled("compute", "array_underuse", "sram_conflict", "input_wait", "weight_wait",
                 "decoder", "output_stage", "store_wait", "pad", "slice", "copy", "vector",
                 "other_cores");
}

/// The figures that a layer and a whole run have alike, as docs/results.md defines them.
/// A run's are the sums of its layers', but for the peak.
struct Counters {
  int64_t cycles = 0;
  int64_t compute_cycles = 0;  ///< The conv engines' busy time without stalls, over all cores.
  int64_t macs = 0;
  int64_t useful_macs = 0;  ///< The part of `macs` that the engine executes. Rates count these.
  int64_t dram_read_bytes = 0;
  int64_t dram_write_bytes = 0;
  int64_t interconnect_bytes = 0;  ///< Read and written by the cores. Without a cache, those two.
  PerEnum<Cause, int64_t> cycle_causes;
  int64_t roofline_cycles = 0;

  // These three sum to `interconnect_bytes`.
  int64_t dram_useful_bytes = 0;      ///< What the layer needs, once.
  int64_t dram_surplus_bytes = 0;     ///< Reloads, intermediates, and pixels that no window reads.
  int64_t dram_line_waste_bytes = 0;  ///< The rest of the lines that requests touch.

  int64_t peak_sram_bytes = 0;

  // Exposed cycles are those that the work is the cause of. In hidden ones, something else is.
  int64_t slice_exposed_cycles = 0;
  int64_t slice_hidden_cycles = 0;
  int64_t pad_exposed_cycles = 0;
  int64_t pad_hidden_cycles = 0;

  // The events that cost energy, as executed.
  int64_t int8_macs = 0;
  int64_t int16_macs = 0;
  int64_t fp16_macs = 0;
  int64_t bf16_macs = 0;
  int64_t fp32_macs = 0;
  int64_t depthwise_macs = 0;  ///< The part of those five that runs in the depthwise mode.
  int64_t vector_operations = 0;
  int64_t accumulator_access_bytes = 0;
  int64_t sram_access_bytes = 0;
  int64_t line_buffer_access_bytes = 0;
  int64_t decoded_bytes = 0;  ///< That the weight decoder gives.
  int64_t dequantized_weights = 0;
  int64_t dram_activates = 0;

  // The transfers. A unit is stalled while it has a transfer but waits for the memory or the port.
  int64_t runs = 0;
  int64_t fetched_bytes = 0;      ///< The part of `interconnect_bytes` that is read.
  int64_t useful_read_bytes = 0;  ///< The part of those that reaches the SRAM.
  int64_t slice_busy_cycles = 0;
  int64_t slice_stalled_cycles = 0;
  int64_t pad_busy_cycles = 0;
  int64_t pad_stalled_cycles = 0;
  int64_t skip_busy_cycles = 0;  ///< The fetch logic of a `skip` engine.

  /// The counter for a type that the array multiplies.
  static int64_t Counters::*macs_in(ElementType type) {
    switch (type) {
      case ElementType::fp16: return &Counters::fp16_macs;
      case ElementType::bf16: return &Counters::bf16_macs;
      case ElementType::fp32: return &Counters::fp32_macs;
      case ElementType::int16: return &Counters::int16_macs;
      default: return &Counters::int8_macs;
    }
  }

  int64_t executed_macs() const {
    return int8_macs + int16_macs + fp16_macs + bf16_macs + fp32_macs;
  }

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
    CounterField{"useful_macs", &Counters::useful_macs},
    CounterField{"dram_read_bytes", &Counters::dram_read_bytes},
    CounterField{"dram_write_bytes", &Counters::dram_write_bytes},
    CounterField{"roofline_cycles", &Counters::roofline_cycles},
    CounterField{"dram_useful_bytes", &Counters::dram_useful_bytes},
    CounterField{"dram_surplus_bytes", &Counters::dram_surplus_bytes},
    CounterField{"dram_line_waste_bytes", &Counters::dram_line_waste_bytes},
    CounterField{"peak_sram_bytes", &Counters::peak_sram_bytes},
    CounterField{"slice_exposed_cycles", &Counters::slice_exposed_cycles},
    CounterField{"slice_hidden_cycles", &Counters::slice_hidden_cycles},
    CounterField{"pad_exposed_cycles", &Counters::pad_exposed_cycles},
    CounterField{"pad_hidden_cycles", &Counters::pad_hidden_cycles},
    CounterField{"int8_macs", &Counters::int8_macs},
    CounterField{"int16_macs", &Counters::int16_macs},
    CounterField{"fp16_macs", &Counters::fp16_macs},
    CounterField{"bf16_macs", &Counters::bf16_macs},
    CounterField{"fp32_macs", &Counters::fp32_macs},
    CounterField{"depthwise_macs", &Counters::depthwise_macs},
    CounterField{"vector_operations", &Counters::vector_operations},
    CounterField{"accumulator_access_bytes", &Counters::accumulator_access_bytes},
    CounterField{"sram_access_bytes", &Counters::sram_access_bytes},
    CounterField{"line_buffer_access_bytes", &Counters::line_buffer_access_bytes},
    CounterField{"decoded_bytes", &Counters::decoded_bytes},
    CounterField{"dequantized_weights", &Counters::dequantized_weights},
    CounterField{"dram_activates", &Counters::dram_activates},
    CounterField{"runs", &Counters::runs},
    CounterField{"useful_read_bytes", &Counters::useful_read_bytes},
    CounterField{"slice_busy_cycles", &Counters::slice_busy_cycles},
    CounterField{"slice_stalled_cycles", &Counters::slice_stalled_cycles},
    CounterField{"pad_busy_cycles", &Counters::pad_busy_cycles},
    CounterField{"pad_stalled_cycles", &Counters::pad_stalled_cycles},
    CounterField{"skip_busy_cycles", &Counters::skip_busy_cycles},
    CounterField{"interconnect_bytes", &Counters::interconnect_bytes},
    CounterField{"fetched_bytes", &Counters::fetched_bytes},
};

struct LayerResult {
  isa::Layer layer;
  Counters counters;  ///< Cycles run from the previous layer's last retirement to its own.

  bool operator==(const LayerResult&) const = default;
};

/// What one core did in a run.
struct CoreUse {
  int64_t compute_cycles = 0;
  int64_t waiting_cycles = 0;  ///< With no instruction under way, and so waiting for other cores.
  int64_t interconnect_bytes = 0;

  bool operator==(const CoreUse&) const = default;
};

struct Result {
  std::string workload;
  std::string lowering;
  std::string precision;
  // If a later initialiser throws, GCC 12 destroys an aggregate that was left to {} twice.
  isa::Hardware hardware = isa::Hardware();
  std::string objective = "cycles";
  Counters total;
  std::vector<LayerResult> layers;
  std::vector<CoreUse> cores;
  std::vector<Tensor> outputs;  ///< In the model's order, shapes and types; none if timing-only.
  int64_t lower_bound_cycles = 0;
  Limit lower_bound_by = Limit::none;
  std::vector<Activity> activity;       ///< By core. Coarsened, and only on request.
  std::vector<Interval> layer_extents;  ///< With that: from each layer's first work to its last.
  std::vector<std::string> warnings;    ///< About the values, so none if timing-only.
  std::string command;                  ///< The command line that repeats the run, or empty.
};

}  // namespace stridesim::runner
