#pragma once

#include <vector>

#include "models/timeline.hpp"
#include "runner/result.hpp"

namespace stridesim::runner {

/// Gives each cycle of a finished run to one layer and one cause, as docs/timing.md describes.
std::vector<LayerResult> account(const isa::Program& program, const isa::Hardware& hardware,
                                 const models::Timeline& timeline);

Counters total_of(const std::vector<LayerResult>& layers);

}  // namespace stridesim::runner
