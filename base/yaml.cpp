#include "base/yaml.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <vector>

#include "base/error.hpp"

namespace stridesim {
namespace {

// Aliases let a short file stand for a huge or endless tree, so the expanded size is bounded.
constexpr int64_t kNodeLimit = 2'000'000;

void check_tree(const YAML::Node& root) {
  std::vector<YAML::Node> nodes{root};
  for (std::size_t next = 0; next < nodes.size(); ++next) {
    const YAML::Node node = nodes[next];
    std::set<std::string> keys;
    for (const auto& child : node) {
      if (node.IsMap() && !keys.insert(child.first.Scalar()).second) {
        throw Error(line_of(child.first), fmt::format("'{}' is given twice", child.first.Scalar()));
      }
      nodes.push_back(node.IsMap() ? child.second : static_cast<const YAML::Node&>(child));
    }
    if (std::ssize(nodes) > kNodeLimit) {
      throw Error("", fmt::format("it expands to more than {} YAML nodes", kNodeLimit));
    }
  }
}

/// The usual causes of a syntax error in pasted text, which yaml-cpp does not name.
std::string likely_cause(std::string_view text) {
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  if (has("\n\t")) return "; indent with spaces, not tabs";
  if (has("\u00a0")) return "; replace the file's non-breaking spaces with plain ones";
  if (has("```")) return "; remove the ``` lines that were copied with it";
  return "";
}

}  // namespace

YAML::Node parse_yaml(std::string_view text) {
  // YAML lets CR alone end a line, but yaml-cpp does not.
  std::string lines(text);
  if (lines.find('\n') == std::string::npos) std::ranges::replace(lines, '\r', '\n');
  try {
    const YAML::Node root = YAML::Load(lines);
    check_tree(root);
    return root;
  } catch (const YAML::Exception& error) {
    throw Error(fmt::format("line {}", error.mark.line + 1),
                "not valid YAML: " + error.msg + likely_cause(lines));
  }
}

std::string line_of(const YAML::Node& node) { return fmt::format("line {}", node.Mark().line + 1); }

}  // namespace stridesim
