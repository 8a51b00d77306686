#pragma once

#include <string>

#include "studies/comparison.hpp"
#include "studies/verdict.hpp"

// What each variant of a comparison costs in hardware, energy and area.
namespace stridesim::report {

/// Its stride hardware, in a few words.
std::string stride_hardware(const isa::Hardware& hardware);

std::string silicon_table(const studies::Comparison& comparison, const studies::Verdict& verdict);

/// The hardware that the best lowering needs, and its area and energy against each reference.
std::string silicon_verdict(const studies::Comparison& comparison, const studies::Verdict& verdict);

}  // namespace stridesim::report
