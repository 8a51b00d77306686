#pragma once

#include <string>
#include <string_view>
#include <vector>

// The grammar of one line, which knows nothing of instructions:
//
//     line   = [word] item* ["#" comment]
//     item   = [word "="] value
//     value  = word | "quoted text" | "[" item* "]" | "(" item* ")"
//
// Spaces and commas separate items.
namespace stridesim::isa::text {

struct Item {
  enum class Kind { word, list, record };

  std::string_view name;  ///< Empty if it has none.
  Kind kind = Kind::word;
  std::string word;  ///< Without quotes or escapes.
  std::vector<Item> items;
};

/// The items of a line, its keyword first. Their names point into `line`.
std::vector<Item> parse_line(std::string_view line);

/// In quotes, with quotes, backslashes and control characters escaped.
std::string quote(std::string_view text);

}  // namespace stridesim::isa::text
