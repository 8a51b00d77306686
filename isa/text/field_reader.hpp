#pragma once

#include <functional>
#include <span>

#include "base/error.hpp"
#include "isa/text/fields.hpp"
#include "isa/text/syntax.hpp"

// Turns parsed items into the structs that fields.hpp describes.
namespace stridesim::isa::text {

/// Each refuses an item of another kind.
const std::string& word_of(const Item& item);
std::span<const Item> list_of(const Item& item);
std::span<const Item> record_of(const Item& item);

void read(const Item& item, bool& value);
void read(const Item& item, std::int32_t& value);
void read(const Item& item, int64_t& value);
void read(const Item& item, float& value);
void read(const Item& item, double& value);
void read(const Item& item, std::string& value);

/// Fewer than three axes are the innermost ones.
void read(const Item& item, std::array<ConvAxis, 3>& axes);

template <class T>
void read(const Item& item, T& value);

template <class T>
void read(const Item& item, std::optional<T>& value) {
  value = T{};
  read(item, *value);
}

template <class T>
void read(const Item& item, std::vector<T>& values) {
  for (const Item& element : list_of(item)) read(element, values.emplace_back());
}

/// Hands the named items of a line or record to the fields that ask for them.
class FieldReader {
 public:
  explicit FieldReader(std::span<const Item> items) : items_(items) {}

  template <class T>
  void fill(T& object) {
    auto field = [&](std::string_view name, auto member, auto... earlier) {
      auto& value = std::invoke(member, object);
      ((value = object.*earlier), ...);
      if (const Item* item = find(name)) within(std::string(name), [&] { read(*item, value); });
    };
    fields(Of<T>{}, field);
  }

  /// Refuses an item that no field asked for.
  void finish() const;

 private:
  const Item* find(std::string_view name);

  std::span<const Item> items_;
  std::vector<std::string_view> known_;
};

template <class... T>
void read_fields(std::span<const Item> items, T&... objects) {
  FieldReader reader(items);
  (reader.fill(objects), ...);
  reader.finish();
}

template <class T>
void read(const Item& item, T& value) {
  if constexpr (std::is_enum_v<T>) {
    value = parse_name<T>(word_of(item));
  } else {
    read_fields(record_of(item), value);
  }
}

}  // namespace stridesim::isa::text
