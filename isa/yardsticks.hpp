#pragma once

#include "isa/hardware.hpp"
#include "isa/program.hpp"

// Times that follow from shapes alone, to judge a schedule by.
namespace stridesim::isa {

/// The time of `traffic` at the memory's peak bandwidth.
int64_t peak_memory_cycles(const Traffic& traffic, const Hardware& hardware);

/// The largest of a layer's array, vector and memory times. Reuse across layers can beat it.
int64_t roofline_cycles(const Work& work, const Hardware& hardware);

/// The largest of the same three for a whole network, whose tensors might all stay on chip.
/// No run is faster.
int64_t lower_bound_cycles(const Program& program, const Hardware& hardware);

}  // namespace stridesim::isa
