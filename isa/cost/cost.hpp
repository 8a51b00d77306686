#pragma once

#include "isa/hardware/hardware.hpp"
#include "isa/program/instruction.hpp"

// What each instruction asks of its unit when nothing is in its way. The hardware models add
// contention to these rules, and the compiler plans with the same ones.
namespace stridesim::isa {

struct Demand {
  int64_t cycles = 0;             ///< The unit's own time.
  int64_t sram_words = 0;         ///< Port accesses spread over that time.
  int64_t line_buffer_bytes = 0;  ///< Read and written by a `lines` engine.
  int64_t operations = 0;         ///< Of the lanes of a unit that works from SRAM to SRAM.
};

/// The port accesses for an operand.
int64_t words(const Operand& operand, const Shape& shape, const Hardware& hardware);

Demand demand(const Conv& conv, const Hardware& hardware);
Demand demand(const Drain& drain, const Hardware& hardware);
Demand demand(const Map& map, const Hardware& hardware);
Demand demand(const Reduce& reduce, const Hardware& hardware);
Demand demand(const Sort& sort, const Hardware& hardware);

/// The pixels, of up to conv.cols channels each, that pass the output stage.
int64_t delivered_pixels(const Drain& drain, const Hardware& hardware);

/// The output stage's time for some elements in so many such pixels, if it never lacks credits.
double output_cycles(double elements, double pixels, const Hardware& hardware);

/// As much of a pattern as the array can skip.
Sparsity skipped_sparsity(const Sparsity& sparsity, const Hardware& hardware);

/// Without the zeros that it skips.
int64_t executed_macs(const Conv& conv, const Hardware& hardware);

/// The engine takes the quicker of its two modes.
bool takes_depthwise_mode(const Conv& conv, const Hardware& hardware);

/// The pairs of elements that a sort compares, and swaps if need be.
int64_t comparisons(const Sort& sort);

/// The array's time for an untiled Conv without start-up. No tiling of it takes less.
int64_t least_cycles(const Conv& conv, const Hardware& hardware);

/// How many partial sums a Conv reads from or writes to the accumulators.
int64_t accumulator_accesses(const Conv& conv, const Hardware& hardware);

/// A rate such as 25.6 has no exact binary form, and must not cost 256 bytes an eleventh cycle.
inline constexpr double kJustUnderOne = 1 - 1e-13;

inline int64_t whole_cycles(double cycles) {
  const double exact = cycles * kJustUnderOne;
  const auto whole = static_cast<int64_t>(exact);  // std::ceil is slow before SSE4.1.
  return whole + (static_cast<double>(whole) < exact ? 1 : 0);
}

/// Whole cycles to do `amount` at a rate that may be fractional.
inline int64_t cycles_at(int64_t amount, double per_cycle) {
  return whole_cycles(static_cast<double>(amount) / per_cycle);
}

/// As cycles_at, for a rate that every request meets. Fixed point spares it a division.
class FixedRate {
 public:
  explicit FixedRate(double per_cycle)
      : unit_cycles_(static_cast<__uint128_t>(kJustUnderOne / per_cycle * 0x1p64)) {}

  int64_t cycles_for(std::uint64_t amount) const {
    return static_cast<int64_t>((amount * unit_cycles_ + ~std::uint64_t{0}) >> 64);
  }

 private:
  __uint128_t unit_cycles_;  ///< With 64 bits after the point.
};

/// What the memory offers an unhindered stream, in the NPU's cycles.
struct MemoryPace {
  double bytes_per_cycle = 0;
  double latency_cycles = 0;
  bool shared = true;  ///< Between reads and writes.
};

MemoryPace memory_pace(const Hardware& hardware);

}  // namespace stridesim::isa
