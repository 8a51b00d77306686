#include "isa/text/field_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/suggestion.hpp"
#include "base/text.hpp"

namespace stridesim::isa::text {
namespace {

bool is_named(const Item& item, std::string_view name) {
  return std::ranges::equal(item.name, name, {}, [](unsigned char c) { return std::tolower(c); });
}

}  // namespace

const std::string& word_of(const Item& item) {
  if (item.kind != Item::Kind::word) throw Error("", "expected one value, without brackets");
  return item.word;
}

std::span<const Item> list_of(const Item& item) {
  const auto has_name = [](const Item& element) { return !element.name.empty(); };
  if (item.kind != Item::Kind::list || std::ranges::any_of(item.items, has_name)) {
    throw Error("", "expected a list, as in [1, 2] or [(count=1), (count=2)]");
  }
  return item.items;
}

std::span<const Item> record_of(const Item& item) {
  if (item.kind != Item::Kind::record) throw Error("", "expected fields, as in (name=value)");
  return item.items;
}

void read(const Item& item, bool& value) {
  value = choose(word_of(item), spelled("false", "true")) == 1;
}

void read(const Item& item, int64_t& value) { value = parse_integer(word_of(item)); }
void read(const Item& item, double& value) { value = parse_real(word_of(item)); }
void read(const Item& item, std::string& value) { value = word_of(item); }

void read(const Item& item, std::int32_t& value) {
  const int64_t whole = parse_integer(word_of(item));
  value = static_cast<std::int32_t>(whole);
  if (value != whole) throw Error("", "it must fit 32 bits");
}

// Not through a double: rounding twice changes a few floats.
void read(const Item& item, float& value) {
  const std::string& word = word_of(item);
  const char* end = word.data() + word.size();
  const std::from_chars_result result = std::from_chars(word.data(), end, value);
  if (result.ec == std::errc{} && result.ptr == end) return;
  throw Error("", fmt::format("'{}' is not an fp32 number", word));
}

void read(const Item& item, std::array<ConvAxis, 3>& axes) {
  const std::span<const Item> given = list_of(item);
  if (given.size() > axes.size()) throw Error("", "expected at most depth, height and width");
  std::size_t axis = axes.size() - given.size();
  for (const Item& element : given) read(element, axes[axis++]);
}

const Item* FieldReader::find(std::string_view name) {
  known_.push_back(name);
  const Item* found = nullptr;
  for (const Item& item : items_) {
    if (!is_named(item, name)) continue;
    if (found != nullptr) throw Error("", fmt::format("'{}' is given twice", name));
    found = &item;
  }
  return found;
}

void FieldReader::finish() const {
  for (const Item& item : items_) {
    if (item.name.empty()) {
      throw Error("", fmt::format("a value has no name; write name=value with one of {}",
                                  joined(known_, ", ")));
    }
    if (std::ranges::none_of(known_, [&](std::string_view name) { return is_named(item, name); })) {
      throw Error("", fmt::format("'{}' is not one of the fields {}{}", item.name,
                                  joined(known_, ", "), suggestion(item.name, known_)));
    }
  }
}

}  // namespace stridesim::isa::text
