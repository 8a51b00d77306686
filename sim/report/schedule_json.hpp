#pragma once

#include <string>

#include "schedule/schedule.hpp"

namespace stridesim::report {

/// What `schedule --json` prints: the keys of a schedule file, with each step's forecast.
std::string json_text(const schedule::Decision& decision);

}  // namespace stridesim::report
