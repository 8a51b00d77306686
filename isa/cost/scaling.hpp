#pragma once

#include "isa/hardware/hardware.hpp"

// How the prices move with process.nm.
namespace stridesim::isa {

/// The factor for the `area.*` keys, which are for 28 nm.
double area_scale(const Hardware& hardware);

/// The factor for the energy of an event on the chip, whose keys are for 45 nm.
double energy_scale(const Hardware& hardware);

}  // namespace stridesim::isa
