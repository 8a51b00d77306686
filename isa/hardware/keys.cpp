#include "isa/hardware/keys.hpp"

#include <fmt/core.h>

#include <bit>
#include <type_traits>

#include "base/error.hpp"
#include "base/suggestion.hpp"
#include "base/text.hpp"

namespace stridesim::isa {
namespace {

/// The numbers that a key takes. Other kinds of key are bounded by their type.
struct Range {
  double low = 0;
  double high = 0;
  bool powers_of_two = false;
};

constexpr Range any() { return {}; }
constexpr Range between(double low, double high) { return {low, high}; }
constexpr Range power_of_two(double low, double high) { return {low, high, true}; }

template <class T>
constexpr bool kIsOptional =
    std::is_same_v<T, Limit> || std::is_same_v<T, TypeLimit> || std::is_same_v<T, AutoPrice>;

/// How such a key is spelled without a value.
template <class T>
constexpr std::string_view kUnset = std::is_same_v<T, AutoPrice> ? "auto" : "unlimited";

std::string list_of(std::span<const ElementType> types) {
  std::vector<std::string_view> names;
  for (const ElementType type : types) names.push_back(name_of(type));
  return joined(names, ", ");
}

template <class T>
std::string in_words(const Range& range) {
  if constexpr (std::is_same_v<T, bool>) {
    return "true, false";
  } else if constexpr (kIsOptional<T>) {
    return fmt::format("{}, or {}", in_words<typename T::value_type>(range), kUnset<T>);
  } else if constexpr (std::is_same_v<T, OptionalDram>) {
    return "none, a shipped device or a YAML file";
  } else if constexpr (std::is_same_v<T, ElementTypes>) {
    return "a list of " + list_of(kArrayTypes);
  } else if constexpr (std::is_same_v<T, Sparsity>) {
    return "N:M, such as 2:4";
  } else if constexpr (std::is_enum_v<T>) {
    return joined(kNames<T>, ", ");
  } else {
    return fmt::format("{}{} to {}", range.powers_of_two ? "powers of two from " : "", range.low,
                       range.high);
  }
}

ElementTypes parse_types(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  constexpr auto kChoices = spelled("fp16", "fp32", "int8", "bf16", "int16");
  ElementTypes types;
  for (const std::string_view name : split(text, ',')) {
    types.push_back(kArrayTypes.at(choose(name, kChoices)));
  }
  return types;
}

template <class Number>
Number checked(Number number, const Range& range, std::string_view text) {
  const auto real = static_cast<double>(number);
  const bool inside = real >= range.low && real <= range.high;
  if (inside && (!range.powers_of_two || std::has_single_bit(static_cast<std::uint64_t>(number)))) {
    return number;
  }
  throw Error("", fmt::format("{} is out of range; it takes {}", text, in_words<Number>(range)));
}

template <class T>
T parse(std::string_view text, const Range& range, std::string_view unit) {
  if constexpr (std::is_same_v<T, bool>) {
    return choose(text, spelled("false", "true")) == 1;
  } else if constexpr (kIsOptional<T>) {
    if (lower_case(text) == kUnset<T>) return std::nullopt;
    return parse<typename T::value_type>(text, range, unit);
  } else if constexpr (std::is_same_v<T, ElementTypes>) {
    return parse_types(text);
  } else if constexpr (std::is_same_v<T, Sparsity>) {
    return parse_sparsity(text);
  } else if constexpr (std::is_same_v<T, OptionalDram>) {
    return load_dram_device(text);
  } else if constexpr (std::is_enum_v<T>) {
    return parse_name<T>(text);
  } else if constexpr (std::is_integral_v<T>) {
    return checked(unit == "bytes" ? parse_bytes(text) : parse_integer(text), range, text);
  } else {
    return checked(parse_real(text), range, text);
  }
}

template <class T>
KeyValue value_of(const T& member) {
  if constexpr (std::is_same_v<T, ElementTypes>) {
    return list_of(member);
  } else if constexpr (std::is_same_v<T, Sparsity>) {
    return sparsity_text(member);
  } else if constexpr (std::is_same_v<T, OptionalDram>) {
    return member ? member->text : "none";
  } else if constexpr (kIsOptional<T>) {
    return member ? value_of(*member) : KeyValue(std::string(kUnset<T>));
  } else if constexpr (std::is_enum_v<T>) {
    return std::string(name_of(member));
  } else {
    return member;
  }
}

template <class T>
HardwareKey make_key(T Hardware::*member, std::string_view name, Range range, std::string_view unit,
                     std::string_view description) {
  return {
      .name = name,
      .unit = unit,
      .description = description,
      .range = in_words<T>(range),
      .get = [=](const Hardware& hardware) { return value_of(hardware.*member); },
      .set =
          [=](Hardware& hardware, std::string_view text) {
            hardware.*member = parse<T>(trimmed(text), range, unit);
          },
  };
}

}  // namespace

const std::vector<HardwareKey>& hardware_keys() {
  static const std::vector<HardwareKey> keys = {
#define KEY(type, member, name, initial, range, unit, description) \
  make_key(&Hardware::member, name, range, unit, description),
#include "isa/hardware/keys.def"
#undef KEY
  };
  return keys;
}

const HardwareKey& find_key(std::string_view name) {
  const std::string wanted = lower_case(trimmed(name));
  std::vector<std::string_view> known;
  for (const HardwareKey& key : hardware_keys()) {
    if (key.name == wanted) return key;
    known.push_back(key.name);
  }
  throw Error("", fmt::format("unknown hardware key '{}'{}", name, suggestion(name, known)));
}

std::string to_text(const KeyValue& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

void set_key(Hardware& hardware, std::string_view name, std::string_view text) {
  const HardwareKey& key = find_key(name);
  within(std::string(key.name), [&] { key.set(hardware, text); });
}

void apply_setting(Hardware& hardware, std::string_view setting) {
  const std::size_t equals = setting.find('=');
  if (equals == std::string_view::npos) {
    throw Error(std::string(setting), "a setting is written KEY=VALUE, such as conv.rows=16");
  }
  set_key(hardware, setting.substr(0, equals), setting.substr(equals + 1));
}

}  // namespace stridesim::isa
