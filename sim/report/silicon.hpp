#pragma once

#include <string>

#include "studies/comparison.hpp"

// What each variant of a comparison costs in cycles, energy and area together.
namespace stridesim::report {

/// The lowering with the fewest cycles and, among those, the least area.
const studies::Variant& best_lowering(const studies::Comparison& comparison);

/// Its stride hardware, in a few words.
std::string stride_hardware(const isa::Hardware& hardware);

std::string silicon_table(const studies::Comparison& comparison);

/// What dropping the native stride logic for the best lowering saves and costs: a sentence for each
/// reference.
std::string silicon_verdict(const studies::Comparison& comparison);

}  // namespace stridesim::report
