#include "base/names.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace stridesim {

std::size_t choose(std::string_view text, std::span<const std::string_view> choices) {
  const std::string wanted = lower_case(trimmed(text));
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (lower_case(choices[i]) == wanted) return i;
  }
  throw Error("", fmt::format("'{}' is not one of {}", text, joined(choices, ", ")));
}

}  // namespace stridesim
