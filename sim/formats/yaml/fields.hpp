#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/yaml.hpp"

namespace stridesim::formats {

using Keys = std::vector<std::string_view>;

/// The values of a block's parameters. Assigning to a YAML::Node rewrites the document, so entries
/// are only ever emplaced.
using Arguments = std::map<std::string, YAML::Node>;

/// A value in a workload file, with `$parameter` replaced. Its refusals name its line and key.
class Field {
 public:
  Field(const YAML::Node& node, std::string where, const Arguments& arguments);

  const YAML::Node& node() const { return node_; }
  Error refusal(const std::string& problem) const { return {where_, problem}; }

  std::string text() const;
  bool flag() const;
  int64_t integer(int64_t least) const;

  /// Applies `read` to the text, putting the line and key in front of its refusal.
  template <class Read>
  auto parsed(Read read) const {
    const std::string value = text();
    return within(where_, [&] { return read(value); });
  }

  /// The items of a list. Anything else is a list of one.
  std::vector<Field> items() const;

  /// The keys and values of a map, in the file's order.
  std::vector<std::pair<std::string, Field>> entries() const;

  /// Refuses a map with any other key, giving the nearest spelling.
  void allow_only(const Keys& keys) const;

  std::optional<Field> find(std::string_view key) const;
  Field at(std::string_view key) const;

  bool flag_or(std::string_view key, bool otherwise) const;
  int64_t integer_or(std::string_view key, int64_t least, int64_t otherwise) const;

 private:
  void expect_map() const;
  Field value_at(const YAML::Node& key, const YAML::Node& value) const;

  const YAML::Node node_;
  std::string where_;
  const Arguments& arguments_;
};

}  // namespace stridesim::formats
