#pragma once

#include <string>

#include "runner/result.hpp"
#include "studies/comparison.hpp"

namespace stridesim::report {

/// The brief text is the answer, in at most 30 lines.
enum class Length { brief, details };

/// The workload, precision and hardware of a run, in a line.
std::string headline(const runner::Result& result);

/// The cycles, the totals and the slowest layers. The details have every layer.
std::string terminal_text(const runner::Result& result, Length length);

/// The verdict and a row for each variant. The details set each beside both references.
std::string terminal_text(const studies::Comparison& comparison, Length length);

}  // namespace stridesim::report
