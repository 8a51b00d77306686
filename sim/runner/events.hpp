#pragma once

#include "runner/result.hpp"

namespace stridesim::runner {

/// Adds what an instruction does that costs energy on the chip.
void count_events(const isa::Operation& operation, const isa::Hardware& hardware,
                  Counters& counters);

}  // namespace stridesim::runner
