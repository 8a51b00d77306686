#pragma once

#include <string>

#include "isa/hardware/hardware.hpp"
#include "isa/program/program.hpp"

namespace stridesim::isa {

/// A program, and the hardware that it was compiled for.
struct ProgramFile {
  Program program;
  Hardware hardware;
};

/// The file beside a program that holds its weights.
std::string weights_path(const std::string& path);

/// Writes the text form at `path` and, if `with_weights`, the segments' content beside it.
void save_program(const std::string& path, const ProgramFile& file, bool with_weights);

}  // namespace stridesim::isa
