#pragma once

#include <span>
#include <string>
#include <string_view>

#include "isa/text/program_file.hpp"

// The text form, which docs/isa.md describes. Parsing checks spelling only: `verify` checks sense.
namespace stridesim::isa {

/// One line, without its end. It does not show the layer.
std::string print_instruction(const Instruction& instruction);

/// `checksums` has one entry for each segment if there is a weights file, and none otherwise.
std::string print_program(const ProgramFile& file, std::span<const int64_t> checksums = {});

/// A refusal names the line. Segments read `weights_path` only when they are filled.
ProgramFile parse_program(std::string_view text, const std::string& weights_path = "");

}  // namespace stridesim::isa
