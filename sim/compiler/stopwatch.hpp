#pragma once

#include <functional>
#include <vector>

#include "isa/hardware/hardware.hpp"
#include "isa/program/program.hpp"

namespace stridesim::compiler {

/// Simulates a program without values, and gives the cycles of each of its layers.
using Stopwatch = std::function<std::vector<int64_t>(const isa::Program&, const isa::Hardware&)>;

}  // namespace stridesim::compiler
