#pragma once

#include <string>

#include "studies/comparison.hpp"
#include "studies/verdict.hpp"

// What each variant of a comparison costs in hardware, energy and area.
namespace stridesim::report {

/// The stride logic that it has, in a few words.
std::string stride_hardware(const studies::Variant& variant);

std::string silicon_table(const studies::Comparison& comparison, const studies::Verdict& verdict);

/// The stride logic that the best lowering needs, the runs that show it, and its area and energy
/// against each reference. No other sentence says what it needs.
std::string silicon_verdict(const studies::Comparison& comparison, const studies::Verdict& verdict);

}  // namespace stridesim::report
