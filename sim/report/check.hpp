#pragma once

#include <string>

#include "studies/check.hpp"

namespace stridesim::report {

/// A line for each node and further reason, then the verdict.
std::string terminal_text(const studies::SupportCheck& check);
std::string json_text(const studies::SupportCheck& check);

/// Only what stops the network, for standard error.
std::string refusal_text(const studies::SupportCheck& check);

}  // namespace stridesim::report
