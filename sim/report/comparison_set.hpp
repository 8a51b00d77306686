#pragma once

#include <span>
#include <string>

#include "report/terminal.hpp"

// The comparisons of several workloads, under one verdict.
namespace stridesim::report {

/// The verdict, then each lowering's cost on each workload.
std::string set_terminal_text(std::span<const studies::Comparison> comparisons, Length length);

/// The same, with each whole comparison.
std::string set_json_text(std::span<const studies::Comparison> comparisons);

}  // namespace stridesim::report
