#include "base/lines.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"

namespace stridesim {
namespace {

constexpr std::string_view kByteOrderMark = "\uFEFF";
constexpr std::string_view kNonBreakingSpace = "\u00A0";

/// Removes the first line and its end from `text`.
std::string_view take_line(std::string_view& text) {
  const auto* end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
  const std::string_view line(text.begin(), end);
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

}  // namespace

void for_each_line(std::string_view text,
                   const std::function<void(int64_t number, std::string_view line)>& visit) {
  if (text.find('\0') != std::string_view::npos) {
    throw Error("", "it is not plain text; save it as UTF-8");
  }
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  for (int64_t number = 1; !text.empty(); ++number) {
    try {
      visit(number, take_line(text));
    } catch (const Error& error) {  // Not `within`: the place is formatted only when needed.
      throw Error(fmt::format("line {}", number), error);
    }
  }
}

std::string with_plain_spaces(std::string_view line) {
  std::string plain;
  for (const char c : line) {
    plain += c;
    for (const std::string_view space : {kNonBreakingSpace, kByteOrderMark}) {
      if (plain.ends_with(space)) plain.replace(plain.size() - space.size(), space.size(), " ");
    }
  }
  return plain;
}

}  // namespace stridesim
