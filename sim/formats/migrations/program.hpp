#pragma once

#include <string>

namespace stridesim::formats::migrations {

/// Turns the text of a program of version 1 into that of version 2, and leaves any other as it is.
/// Each line keeps its number.
std::string upgrade_program(std::string text);

}  // namespace stridesim::formats::migrations
