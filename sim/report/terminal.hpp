#pragma once

#include <string>

#include "runner/result.hpp"
#include "studies/comparison.hpp"

namespace stridesim::report {

/// The workload, precision and hardware of a run, in a line.
std::string headline(const runner::Result& result);

/// The layers, the causes of the cycles, and the totals.
std::string terminal_text(const runner::Result& result);

/// The verdict, then tables of each variant against the references.
std::string terminal_text(const studies::Comparison& comparison);

}  // namespace stridesim::report
