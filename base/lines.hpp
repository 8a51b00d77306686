#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/integers.hpp"

// A text file's lines, however it was saved.
namespace stridesim {

/// Visits each line with its number, from 1, and puts "line N" in front of any refusal. LF, CRLF
/// and CR all end a line, and a byte-order mark is dropped. Refuses UTF-16 and binary files.
void for_each_line(std::string_view text,
                   const std::function<void(int64_t number, std::string_view line)>& visit);

/// With plain spaces for the non-breaking ones that text pasted from a page brings, and for the
/// byte-order marks of files that were joined.
std::string with_plain_spaces(std::string_view line);

}  // namespace stridesim
