#include "isa/text/syntax.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/error.hpp"
#include "base/text.hpp"

namespace stridesim::isa::text {
namespace {

constexpr int kDepthLimit = 8;
constexpr std::size_t kLineLimitBytes = std::size_t{4} << 20;
constexpr char kEndOfLine = '\n';

bool is_separator(char c) { return c == ' ' || c == '\t' || c == '\r' || c == ','; }

bool is_in_word(char c) {
  return !is_separator(c) && c != '=' && c != '#' && c != '"' && c != '(' && c != ')' && c != '[' &&
         c != ']';
}

class Scanner {
 public:
  explicit Scanner(std::string_view line) : rest_(line) {}

  std::vector<Item> items_until(char closer, int depth) {
    if (depth > kDepthLimit) throw Error("", "brackets are nested too deeply");
    std::vector<Item> items;
    while (peek() != closer) {
      if (peek() == kEndOfLine) throw Error("", fmt::format("a '{}' is missing", closer));
      items.push_back(item(depth));
    }
    if (closer != kEndOfLine) take(1);
    return items;
  }

 private:
  Item item(int depth) {
    Item result;
    const std::string_view start = rest_;
    const std::string_view name = word();
    if (!name.empty() && peek() == '=') {
      take(1);
      result.name = name;
    } else {
      rest_ = start;
    }
    const char next = peek();
    if (next == '[' || next == '(') {
      take(1);
      result.kind = next == '[' ? Item::Kind::list : Item::Kind::record;
      result.items = items_until(next == '[' ? ']' : ')', depth + 1);
    } else if (next == '"') {
      result.word = quoted();
    } else if (next == kEndOfLine) {
      throw Error("", fmt::format("'{}' has no value", name));
    } else {
      result.word = word();
      if (result.word.empty()) throw Error("", fmt::format("unexpected '{}'", next));
    }
    return result;
  }

  std::string quoted() {
    std::string text;
    take(1);
    while (!rest_.starts_with('"')) {
      if (rest_.empty()) throw Error("", "a closing quote is missing");
      const char c = take(1).front();
      text += c == '\\' ? escaped() : c;
    }
    take(1);
    return text;
  }

  char escaped() {
    if (rest_.starts_with('"') || rest_.starts_with('\\')) return take(1).front();
    const auto is_hex = [](unsigned char c) { return std::isxdigit(c) != 0; };
    if (rest_.size() < 3 || rest_[0] != 'x' || !is_hex(rest_[1]) || !is_hex(rest_[2])) {
      throw Error("", R"(the only escapes are \", \\ and \x with two hex digits)");
    }
    return static_cast<char>(parse_integer(fmt::format("0{}", take(3))));
  }

  std::string_view word() {
    return take(std::ranges::find_if_not(rest_, is_in_word) - rest_.begin());
  }

  /// Skips separators, and gives the next character.
  char peek() {
    take(std::ranges::find_if_not(rest_, is_separator) - rest_.begin());
    return rest_.empty() || rest_.front() == '#' ? kEndOfLine : rest_.front();
  }

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::string_view rest_;
};

}  // namespace

std::vector<Item> parse_line(std::string_view line) {
  if (line.size() > kLineLimitBytes) {
    throw Error("", fmt::format("it is longer than {} bytes", kLineLimitBytes));
  }
  return Scanner(line).items_until(kEndOfLine, 0);
}

std::string quote(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    if (std::iscntrl(code) != 0) {
      result += fmt::format("\\x{:02x}", code);
      continue;
    }
    if (c == '"' || c == '\\') result += '\\';
    result += c;
  }
  return result + '"';
}

}  // namespace stridesim::isa::text
