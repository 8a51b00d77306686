#pragma once

#include "isa/hardware/hardware.hpp"

// How the prices move with process.nm.
namespace stridesim::isa {

/// The factor for the `area.*` keys, which are for 28 nm.
double area_scale(const Hardware& hardware);

/// The voltage that clock.mhz needs, against the process's nominal one.
double voltage_scale(const Hardware& hardware);

/// Switching energy at process.nm and that voltage, against that of the `energy.*` keys at 45 nm.
double energy_scale(const Hardware& hardware);

}  // namespace stridesim::isa
