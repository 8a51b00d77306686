#include "isa/cost/cost.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace stridesim::isa {
namespace {

int64_t words(int64_t elements, ElementType type, const Hardware& hardware) {
  return ceil_div(elements * bytes_of(type), hardware.sram_word_bytes);
}

Demand on_vector_unit(int64_t operations, int64_t sram_words, const Hardware& hardware) {
  return {.cycles = hardware.vector_startup_cycles +
                    ceil_div(std::max<int64_t>(operations, 1), hardware.vector_lanes),
          .sram_words = sram_words,
          .operations = operations};
}

}  // namespace

// Elements share a word only along the innermost packed axes; a repeated element is read once.
int64_t words(const Operand& operand, const Shape& shape, const Hardware& hardware) {
  int64_t run = 1;
  int64_t runs = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (runs == 1 && operand.pitches[axis] == run * bytes_of(operand.type)) {
      run *= shape[axis];
    } else if (operand.pitches[axis] != 0) {
      runs *= shape[axis];
    }
  }
  return runs * words(run, operand.type, hardware);
}

int64_t delivered_pixels(const Drain& drain, const Hardware& hardware) {
  const int64_t channels = drain.shape.back();
  return element_count(drain.shape) / channels * ceil_div(channels, hardware.conv_cols);
}

double output_cycles(double elements, double pixels, const Hardware& hardware) {
  const double whole_pixels = pixels * static_cast<double>(hardware.conv_cols);
  return (hardware.output_delivery_pixels > 0 ? whole_pixels : elements) /
             hardware.output_elements_per_cycle +
         pixels * static_cast<double>(hardware.output_gap_cycles);
}

[[gnu::flatten]] Demand demand(const Drain& drain, const Hardware& hardware) {
  const double cycles =
      output_cycles(static_cast<double>(element_count(drain.shape)),
                    static_cast<double>(delivered_pixels(drain, hardware)), hardware);
  Demand result{whole_cycles(cycles), words(drain.output, drain.shape, hardware)};
  if (drain.residual) result.sram_words += words(*drain.residual, drain.shape, hardware);
  if (drain.bias) result.sram_words += words(drain.shape.back(), drain.bias_type(), hardware);
  if (drain.table) result.sram_words += words(kTableBytes, ElementType::uint8, hardware);
  if (drain.scales) result.sram_words += words(drain.shape.back(), drain.scale_type(), hardware);
  return result;
}

Demand demand(const Map& map, const Hardware& hardware) {
  Demand result =
      on_vector_unit(element_count(map.shape), words(map.output, map.shape, hardware), hardware);
  for (const Operand& input : map.inputs) result.sram_words += words(input, map.shape, hardware);
  return result;
}

Demand demand(const Reduce& reduce, const Hardware& hardware) {
  const Shape loops = reduce.loops();
  // The lanes lie across the outputs or along the window, whichever is packed.
  const int64_t input_words =
      std::min(element_count(reduce.window) * words(reduce.input, reduce.shape, hardware),
               words(reduce.input, loops, hardware));
  Demand result = on_vector_unit(
      element_count(loops), input_words + words(reduce.output, reduce.shape, hardware), hardware);
  if (reduce.partial) result.sram_words += words(*reduce.partial, reduce.shape, hardware);
  return result;
}

// A bitonic network. It sorts blocks of 2^s ≥ keep elements, in s (s + 1) / 2 stages that each pair
// all elements. Then it halves the blocks until one is left: a comparison drops each element, and s
// stages sort the half that stays.
int64_t comparisons(const Sort& sort) {
  const int64_t stages = std::bit_width(static_cast<std::uint64_t>(sort.ranking.keep - 1));
  const int64_t block = int64_t{1} << stages;
  const int64_t blocks = ceil_div(sort.length, block);
  const int64_t sorting = blocks * (block / 2) * (stages * (stages + 1) / 2);
  const int64_t halving = (blocks - 1) * (block + block / 2 * stages);
  return element_count(sort.shape) * (sorting + halving);
}

Demand demand(const Sort& sort, const Hardware& hardware) {
  // The lanes lie across the rows or along them, whichever is packed.
  const auto words_of = [&](const Operand& operand, int64_t length) {
    return std::min(length * words(operand, sort.shape, hardware),
                    words(operand, sort.with_last(length), hardware));
  };
  return on_vector_unit(
      comparisons(sort),
      words_of(sort.input, sort.length) + words_of(sort.output, sort.ranking.keep), hardware);
}

MemoryPace memory_pace(const Hardware& hardware) {
  MemoryPace pace{hardware.memory_bytes_per_cycle,
                  static_cast<double>(hardware.memory_latency_cycles),
                  hardware.memory_shared_channel};
  if (!hardware.memory_device) return pace;
  const DramDevice& dram = *hardware.memory_device;
  const double clock_ratio = static_cast<double>(dram.clock_mhz) / hardware.clock_mhz;
  const double dram_rate = clock_ratio *
                           static_cast<double>(hardware.memory_channels * dram.line_bytes) /
                           static_cast<double>(dram.burst_cycles);
  pace.latency_cycles += static_cast<double>(dram.cl + dram.burst_cycles) / clock_ratio;
  pace.shared = pace.shared || dram_rate < pace.bytes_per_cycle;
  pace.bytes_per_cycle = std::min(pace.bytes_per_cycle, dram_rate);
  return pace;
}

}  // namespace stridesim::isa
