#pragma once

#include <string>

#include "isa/text/program_file.hpp"

namespace stridesim::formats {

/// Reads the text form that isa::save_program writes. Weights are read when a segment is filled.
isa::ProgramFile load_program(const std::string& path);

}  // namespace stridesim::formats
