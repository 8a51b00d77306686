#include "base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/error.hpp"

namespace stridesim {
namespace {

template <class Number, class... Base>
bool parse_all(std::string_view text, Number& number, Base... base) {
  const char* end = text.data() + text.size();
  const std::from_chars_result result = std::from_chars(text.data(), end, number, base...);
  return result.ec == std::errc{} && result.ptr == end;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

int64_t parse_integer(std::string_view text) {
  const std::string_view digits = trimmed(text);
  const bool hex = (digits.starts_with("0x") || digits.starts_with("0X")) &&
                   digits.find('-') == std::string_view::npos;
  int64_t number = 0;
  if (parse_all(digits.substr(hex ? 2 : 0), number, hex ? 16 : 10)) return number;
  throw Error("", fmt::format("'{}' is not a whole number", text));
}

int64_t parse_bytes(std::string_view text) {
  const std::string lower = lower_case(text);
  int64_t unit = 1;
  for (const std::string_view suffix : {"kib", "mib", "gib"}) {
    unit *= 1024;
    if (lower.ends_with(suffix)) {
      return saturating_mul(parse_integer(text.substr(0, text.size() - suffix.size())), unit);
    }
  }
  if (lower.ends_with('b') && !lower.starts_with("0x")) {
    throw Error("", fmt::format("write '{}' as a plain number, or in KiB, MiB or GiB", text));
  }
  return parse_integer(text);
}

double parse_real(std::string_view text) {
  double number = 0;
  if (parse_all(trimmed(text), number)) return number;
  throw Error("", fmt::format("'{}' is not a number", text));
}

std::string printable(std::string_view text) {
  std::string shown(text);
  std::ranges::replace_if(
      shown, [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  return shown;
}

std::string describe(const Shape& shape) { return shape.empty() ? "scalar" : joined(shape, "×"); }

std::string size_text(int64_t bytes) {
  std::string_view unit;
  for (const std::string_view larger : {"KiB", "MiB", "GiB"}) {
    if (bytes == 0 || bytes % 1024 != 0) break;
    bytes /= 1024;
    unit = larger;
  }
  return fmt::format("{}{}", bytes, unit);
}

}  // namespace stridesim
