#pragma once

#include <optional>
#include <string>

#include "studies/comparison.hpp"
#include "studies/verdict.hpp"

// What each variant of a comparison costs in hardware, energy and area.
namespace stridesim::report {

/// The stride logic that it has, in a few words.
std::string stride_hardware(const studies::Variant& variant);

std::string silicon_table(const studies::Comparison& comparison, const studies::Verdict& verdict);

struct TimedLowering {
  std::string name;
  int64_t cycles = 0;
};

/// A slice unit is worth what it saves over this, and not over the same lowering without it.
std::optional<TimedLowering> fastest_without_slice_unit(const studies::Comparison& comparison);

/// The stride logic that the best lowering needs, and the least that doing without a slice unit
/// would cost.
std::string needs_sentence(const studies::Comparison& comparison, const studies::Verdict& verdict);

/// With one more digit than other changes, since stride logic is a tiny part of a design.
std::string area_cell(const studies::Change<double>& area);

/// The stride logic that the best lowering needs, the runs that show it, and its area and energy
/// against each reference where they differ.
std::string silicon_verdict(const studies::Comparison& comparison, const studies::Verdict& verdict);

}  // namespace stridesim::report
