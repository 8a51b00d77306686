#include "base/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"

namespace stridesim {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::size_t choose(std::string_view text, std::span<const std::string_view> choices) {
  const std::string wanted = lower_case(trimmed(text));
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (lower_case(choices[i]) == wanted) return i;
  }
  throw Error("", fmt::format("'{}' is not one of {}", text, joined(choices, ", ")));
}

std::string suggestion(std::string_view word, std::span<const std::string_view> known) {
  const std::string wanted = lower_case(word);
  std::string_view nearest;
  std::size_t least = std::max<std::size_t>(3, word.size() / 2 + 1);
  for (const std::string_view candidate : known) {
    const std::size_t distance = edit_distance(wanted, lower_case(candidate));
    if (distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest.empty() ? "" : fmt::format("; did you mean '{}'?", nearest);
}

}  // namespace stridesim
