#include "base/suggestion.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace stridesim {
namespace {

// Shorter words that are a letter apart, such as Silu and Selu, are usually both meant.
constexpr std::size_t kShortestWithSlip = 5;
constexpr std::size_t kShortestWithSwap = 3;

/// Two neighbouring letters swapped, or one letter wrong, missing or extra. That letter is not the
/// first, which people seldom mistype and which sets QGemm apart from Gemm.
bool is_mistyping_of(std::string_view typed, std::string_view meant) {
  const std::size_t length = std::max(typed.size(), meant.size());
  const std::size_t right = std::ranges::mismatch(typed, meant).in1 - typed.begin();
  typed.remove_prefix(right);
  meant.remove_prefix(right);
  while (!typed.empty() && !meant.empty() && typed.back() == meant.back()) {
    typed.remove_suffix(1);
    meant.remove_suffix(1);
  }
  if (typed.size() == 2 && meant.size() == 2) {
    return length >= kShortestWithSwap && typed[0] == meant[1] && typed[1] == meant[0];
  }
  return length >= kShortestWithSlip && right > 0 && typed.size() <= 1 && meant.size() <= 1;
}

}  // namespace

std::string suggestion(std::string_view word, std::span<const std::string_view> known) {
  const std::string typed = lower_case(word);
  auto meant = std::ranges::find(known, typed, lower_case);
  if (meant == known.end()) {
    meant = std::ranges::find_if(
        known, [&](std::string_view name) { return is_mistyping_of(typed, lower_case(name)); });
  }
  return meant == known.end() ? "" : fmt::format("; did you mean '{}'?", *meant);
}

}  // namespace stridesim
