#pragma once

#include <cmath>
#include <cstdint>

// The compiler's choices rest on estimates, so a change that should not matter still moves the
// cycles a little. A difference that small says nothing about a lowering.
namespace stridesim::studies {

/// The noise, as a share of the baseline's figure for the whole network. It covers 9 in 10 of
/// the random cases that docs/schedules.md reports, with trials and without.
inline constexpr double kNoiseShare = 0.005;

/// The same for energy. Schedules that tie in cycles can differ in their traffic.
inline constexpr double kEnergyNoiseShare = 0.02;

/// The least difference that counts, from a baseline whose whole network takes `total_cycles`.
inline int64_t noise_cycles(int64_t total_cycles) {
  return std::llround(kNoiseShare * static_cast<double>(total_cycles));
}

}  // namespace stridesim::studies
