#include "base/shipped.hpp"

#include "base/text.hpp"

#include "base/yaml.hpp"

namespace stridesim {

std::optional<std::string_view> find_shipped(std::string_view folder, std::string_view name) {
  const std::string path = std::string(folder) + "/" + lower_case(name) + ".yaml";
  for (const ShippedFile& file : shipped_files()) {
    if (file.path == path) return file.text;
  }
  return std::nullopt;
}

std::vector<std::string_view> shipped_names(std::string_view folder) {
  std::vector<std::string_view> names;
  for (const ShippedFile& file : shipped_files()) {
    const std::size_t slash = file.path.rfind('/');
    if (file.path.substr(0, slash) != folder) continue;
    const std::string_view name = file.path.substr(slash + 1);
    names.push_back(name.substr(0, name.rfind('.')));
  }
  return names;
}

std::string shipped_description(std::string_view folder, std::string_view name) {
  return parse_yaml(find_shipped(folder, name).value())["description"].as<std::string>("");
}

}  // namespace stridesim
