#pragma once

#include "isa/hardware/hardware.hpp"
#include "isa/program/instruction.hpp"

// Which hardware a load or a move takes. The models and the compiler both ask here.
namespace stridesim::isa {

/// What turns a transfer into runs.
enum class Walker {
  dma,         ///< The DMA's own levels, with a descriptor for each turn of any loops beyond them.
  slice_unit,  ///< One descriptor, and the bytes pass the unit at its width.
  engine,      ///< One descriptor, in the fetch logic of a `skip` engine.
};

/// A data movement, however it was spelt.
struct Movement {
  bool keeps_taps = false;  ///< Several taps of several windows, so more than a pitch.
  bool native_skip = false;
  double descriptors = 1;  ///< That the DMA would take by itself.
  double bytes = 0;
};

Walker walker_for(const Movement& movement, const Hardware& hardware);

/// A load that passes the slice unit by is read from the FIFO as widely as the link can fill that.
double link_width_bytes(const Hardware& hardware);

/// The least time for each byte of a load that gathers its pixels from several planes. It is 0 if
/// nothing stalls. `row_bytes` are those of one row in one plane.
double gathering_cycles_per_byte(int64_t planes, int64_t row_bytes, const Hardware& hardware);

/// The least time for each byte that a transfer brings, where planes or the weight decoder set one.
double cycles_per_byte(const Transfer& transfer, const Hardware& hardware);

}  // namespace stridesim::isa
