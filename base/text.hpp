#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/integers.hpp"

namespace stridesim {

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

/// As fmt::join, which costs each batch that uses it a second or two to compile.
template <class Items>
std::string joined(const Items& items, std::string_view separator) {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text += fmt::format("{}{}", before, item);
    before = separator;
  }
  return text;
}

/// A whole decimal or 0x number. Refuses anything else.
int64_t parse_integer(std::string_view text);

/// The same, or a whole number of KiB, MiB or GiB.
int64_t parse_bytes(std::string_view text);

/// A decimal number, inf or nan. Refuses anything else.
double parse_real(std::string_view text);

/// Text from a user's file with its control characters replaced, fit for a terminal.
std::string printable(std::string_view text);

/// "1×3×224×224", or "scalar".
std::string describe(const Shape& shape);

/// "512KiB", in the largest unit that keeps it exact.
std::string size_text(int64_t bytes);

}  // namespace stridesim
