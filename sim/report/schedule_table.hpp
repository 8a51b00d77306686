#pragma once

#include <string>

#include "schedule/schedule.hpp"

namespace stridesim::report {

/// For a terminal: a row for each step, a total, and what the columns mean.
std::string schedule_table(const schedule::Decision& decision);

}  // namespace stridesim::report
