#pragma once

#include <algorithm>
#include <limits>

namespace stridesim::compiler {

inline constexpr double kForever = std::numeric_limits<double>::infinity();

/// A stretch of work moves two clocks: when its unit is next free, and when the memory is. Each
/// member is the longest chain of waits from one clock before the stretch to one after it, and a
/// clock ends at the later of its two chains. So stretches compose as max-plus matrices do.
struct Timing {
  double unit_to_unit = 0;            ///< The time when all that can be loaded early has been.
  double memory_to_unit = -kForever;  ///< The time when nothing has.
  double unit_to_memory = -kForever;  ///< Loads that wait for a slot hold the memory back.
  double memory_to_memory = 0;

  Timing then(const Timing& next) const {
    return {
        std::max(unit_to_unit + next.unit_to_unit, unit_to_memory + next.memory_to_unit),
        std::max(memory_to_unit + next.unit_to_unit, memory_to_memory + next.memory_to_unit),
        std::max(unit_to_unit + next.unit_to_memory, unit_to_memory + next.memory_to_memory),
        std::max(memory_to_unit + next.unit_to_memory, memory_to_memory + next.memory_to_memory)};
  }

  /// For a `count` of at least 1. The longest chain spends all the turns that it can in the
  /// slowest loop.
  Timing repeated(double count) const {
    if (count < 2) return *this;
    const double round_trip = memory_to_unit + unit_to_memory;
    const double pace = std::max({unit_to_unit, memory_to_memory, round_trip / 2});
    const double across = round_trip + (count - 2) * pace;
    return {std::max(count * unit_to_unit, across), memory_to_unit + (count - 1) * pace,
            unit_to_memory + (count - 1) * pace, std::max(count * memory_to_memory, across)};
  }
};

}  // namespace stridesim::compiler
