#pragma once

#include <string>

#include "runner/result.hpp"
#include "studies/comparison.hpp"

namespace stridesim::report {

/// The workload, precision and hardware of a run, in a line.
std::string headline(const runner::Result& result);

/// The layers, the causes of the cycles, and the totals.
std::string terminal_text(const runner::Result& result);

/// Each variant against both references, by rewritten layer and in total, then the verdict.
std::string terminal_text(const studies::Comparison& comparison);

}  // namespace stridesim::report
