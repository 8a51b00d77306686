#include "report/design_names.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace stridesim::report {

std::vector<std::string> values_of(const studies::sweep::Sweep& sweep, int64_t design) {
  return sweep.point(sweep.points_of(design).front()).values;
}

std::string with_unit(std::string_view key, const std::string& value) {
  const bool is_size =
      key.ends_with("bytes") && value.find_first_not_of("0123456789") == std::string::npos;
  return is_size ? size_text(parse_integer(value)) : value;
}

std::string design_text(const studies::sweep::Sweep& sweep, int64_t design,
                        std::optional<int64_t> other) {
  const std::vector<std::string> keys = sweep.keys();
  const std::vector<std::string> values = values_of(sweep, design);
  std::vector<std::string> settings;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (!other || values_of(sweep, *other)[i] != values[i])
      settings.push_back(keys[i] + "=" + with_unit(keys[i], values[i]));
  }
  return settings.empty() ? sweep.hardware_name : joined(settings, ", ");
}

nlohmann::ordered_json design_json(const studies::sweep::Sweep& sweep, int64_t design) {
  const std::vector<std::string> values = values_of(sweep, design);
  auto json = nlohmann::ordered_json::object();
  for (const std::string& key : sweep.keys()) {
    const std::string& text = values[json.size()];
    const auto parsed = nlohmann::ordered_json::parse(text, nullptr, /*allow_exceptions=*/false);
    json[key] = parsed.is_number() || parsed.is_boolean() ? parsed : nlohmann::ordered_json(text);
  }
  return json;
}

}  // namespace stridesim::report
