#pragma once

#include <string>

#include "studies/lower.hpp"

// What `lower` prints.
namespace stridesim::report {

std::string terminal_text(const studies::LoweredModel& model);
std::string json_text(const studies::LoweredModel& model);

}  // namespace stridesim::report
