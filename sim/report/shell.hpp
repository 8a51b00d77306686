#pragma once

#include "studies/shell.hpp"

namespace stridesim::report {

using studies::shell_quoted;

}  // namespace stridesim::report
