#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace stridesim {

/// An enum gets its spelling from a function `names_of(E)` beside it, which lists the names in
/// the enumerators' order.
template <class... Text>
constexpr std::array<std::string_view, sizeof...(Text)> spelled(Text... names) {
  return {names...};
}

template <class Enum>
inline constexpr auto kNames = names_of(Enum{});

template <class Enum>
inline constexpr std::size_t kCount = kNames<Enum>.size();

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return kNames<Enum>.at(static_cast<std::size_t>(value));
}

template <class Enum>
constexpr std::array<Enum, kCount<Enum>> all_of() {
  std::array<Enum, kCount<Enum>> values{};
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<Enum>(i);
  return values;
}

/// The position of `text` among `choices`, in any letter case. Refuses anything else.
std::size_t choose(std::string_view text, std::span<const std::string_view> choices);

template <class Enum>
Enum parse_name(std::string_view text) {
  return static_cast<Enum>(choose(text, kNames<Enum>));
}

/// One value for each enumerator.
template <class Enum, class T>
struct PerEnum {
  std::array<T, kCount<Enum>> values{};

  T& operator[](Enum key) { return values[static_cast<std::size_t>(key)]; }
  const T& operator[](Enum key) const { return values[static_cast<std::size_t>(key)]; }
  bool operator==(const PerEnum&) const = default;
};

}  // namespace stridesim
