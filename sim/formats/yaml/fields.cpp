#include "formats/yaml/fields.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.hpp"
#include "base/suggestion.hpp"
#include "base/text.hpp"

namespace stridesim::formats {
namespace {

YAML::Node substituted(const YAML::Node& node, const std::string& where,
                       const Arguments& arguments) {
  if (!node.IsScalar() || !node.Scalar().starts_with('$')) return node;
  const std::string name = node.Scalar().substr(1);
  if (arguments.contains(name)) return arguments.at(name);
  Keys known;
  for (const auto& argument : arguments) known.push_back(argument.first);
  throw Error(where, fmt::format("there is no parameter '{}'{}", name, suggestion(name, known)));
}

}  // namespace

Field::Field(const YAML::Node& node, std::string where, const Arguments& arguments)
    : node_(substituted(node, where, arguments)), where_(std::move(where)), arguments_(arguments) {}

std::string Field::text() const {
  if (!node_.IsScalar() || node_.Scalar().empty()) throw refusal("expected a single value");
  return node_.Scalar();
}

bool Field::flag() const {
  return parsed([](std::string_view value) { return choose(value, spelled("false", "true")); }) ==
         1;
}

int64_t Field::integer(int64_t least) const {
  const int64_t value = parsed(parse_integer);
  if (value < least) throw refusal(fmt::format("it is {}, but must be at least {}", value, least));
  return value;
}

std::vector<Field> Field::items() const {
  if (!node_.IsSequence()) return {*this};
  std::vector<Field> items;
  for (const YAML::Node& item : node_) {
    items.emplace_back(item, item.IsMap() ? line_of(item) : where_, arguments_);
  }
  return items;
}

std::vector<std::pair<std::string, Field>> Field::entries() const {
  expect_map();
  std::vector<std::pair<std::string, Field>> entries;
  for (const auto& entry : node_) {
    entries.emplace_back(entry.first.Scalar(), value_at(entry.first, entry.second));
  }
  return entries;
}

void Field::allow_only(const Keys& keys) const {
  expect_map();
  for (const auto& entry : node_) {
    const std::string& key = entry.first.Scalar();
    if (std::ranges::find(keys, key) != keys.end()) continue;
    std::string hint = suggestion(key, keys);
    if (hint.empty()) hint = fmt::format("; the keys here are {}", joined(keys, ", "));
    throw Error(line_of(entry.first), fmt::format("unknown key '{}'{}", key, hint));
  }
}

std::optional<Field> Field::find(std::string_view key) const {
  expect_map();
  for (const auto& entry : node_) {
    if (entry.first.Scalar() == key) return value_at(entry.first, entry.second);
  }
  return std::nullopt;
}

Field Field::at(std::string_view key) const {
  if (const auto field = find(key)) return *field;
  throw refusal(fmt::format("'{}' is missing", key));
}

bool Field::flag_or(std::string_view key, bool otherwise) const {
  const auto field = find(key);
  return field ? field->flag() : otherwise;
}

int64_t Field::integer_or(std::string_view key, int64_t least, int64_t otherwise) const {
  const auto field = find(key);
  return field ? field->integer(least) : otherwise;
}

void Field::expect_map() const {
  if (!node_.IsMap()) throw refusal("expected entries of the form 'key: value'");
}

Field Field::value_at(const YAML::Node& key, const YAML::Node& value) const {
  return {value, line_of(key) + ": " + key.Scalar(), arguments_};
}

}  // namespace stridesim::formats
