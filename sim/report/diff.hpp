#pragma once

#include <string>

#include "studies/diff.hpp"

namespace stridesim::report {

/// The settings and layers that changed, each run's total, and the verdict.
std::string terminal_text(const studies::Diff& diff);

/// Every layer, changed or not.
std::string json_text(const studies::Diff& diff);

}  // namespace stridesim::report
