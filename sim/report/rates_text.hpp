#pragma once

#include <string>

#include "studies/comparison.hpp"

namespace stridesim::report {

/// To three digits, or more if those are all before the point: "0.0123", "45.6", "12,345".
std::string figure_text(double figure);

/// The rates of each variant.
std::string rates_table(const studies::Comparison& comparison);

}  // namespace stridesim::report
