#pragma once

#include "base/strided.hpp"
#include "isa/hardware/hardware.hpp"
#include "isa/program/instruction.hpp"

// What each instruction asks of its unit when nothing is in its way. The hardware models add
// contention to these rules, and the compiler plans with the same ones.
namespace stridesim::isa {

struct Demand {
  int64_t cycles = 0;      ///< The unit's own time.
  int64_t sram_words = 0;  ///< Port accesses spread over that time.
};

Demand demand(const Conv& conv, const Hardware& hardware);
Demand demand(const Drain& drain, const Hardware& hardware);
Demand demand(const Map& map, const Hardware& hardware);
Demand demand(const Reduce& reduce, const Hardware& hardware);

/// The array's time for an untiled Conv without start-up. No tiling of it takes less.
int64_t least_cycles(const Conv& conv, const Hardware& hardware);

/// How many partial sums a Conv reads from or writes to the accumulators.
int64_t accumulator_accesses(const Conv& conv, const Hardware& hardware);

/// Whole cycles to do `amount` at a rate that may be fractional.
inline int64_t cycles_at(int64_t amount, double per_cycle) {
  // A rate such as 25.6 has no exact binary form, and must not cost 256 bytes an eleventh cycle.
  constexpr double kJustUnderOne = 1 - 1e-13;
  const double exact = static_cast<double>(amount) / per_cycle * kJustUnderOne;
  const auto whole = static_cast<int64_t>(exact);  // std::ceil is slow before SSE4.1.
  return whole + (static_cast<double>(whole) < exact ? 1 : 0);
}

/// What the memory offers an unhindered stream, in the NPU's cycles.
struct MemoryPace {
  double bytes_per_cycle = 0;
  double latency_cycles = 0;
  bool shared = true;  ///< Between reads and writes.
};

MemoryPace memory_pace(const Hardware& hardware);

/// How many of the DMA's descriptors one strided copy takes.
int64_t descriptor_count(const StridedCopy& copy, const Hardware& hardware);

/// Whether a load gathers each pixel from more planes than the DMA can at full speed.
bool interleaves_slowly(const Transfer& transfer, const Hardware& hardware);

/// The slice unit's time for a transfer; 0 if it takes no part.
int64_t slice_cycles(const Transfer& transfer, const Hardware& hardware);

/// The pad unit's time: the padding of a load, and every byte of a move.
int64_t pad_cycles(const Transfer& transfer, const Hardware& hardware);

}  // namespace stridesim::isa
