#pragma once

#include "base/names.hpp"

// How far the figures that a sweep decides by may be from the truth, as shares of the truth.
namespace stridesim::studies::sweep {

/// Beside NVIDIA's seven sizes of NVDLA at 16 nm, as docs/estimates.md reports.
inline constexpr double kPowerError = 0.25;
inline constexpr double kAreaError = 0.2;

/// The worst beside NVDLA's RTL in docs/validation.md, rounded up.
inline constexpr double kTimeError = 0.05;

/// What is supposed of all three estimates at once.
enum class Estimates { right, too_low, too_high };
constexpr auto names_of(Estimates /*tag*/) { return spelled("right", "too_low", "too_high"); }

/// The truth as a multiple of an estimate with that error.
constexpr double correction(double error, Estimates estimates) {
  if (estimates == Estimates::right) return 1;
  return 1 / (estimates == Estimates::too_low ? 1 - error : 1 + error);
}

}  // namespace stridesim::studies::sweep
