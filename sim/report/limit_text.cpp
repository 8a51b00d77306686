#include "report/limit_text.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "report/layout.hpp"

namespace stridesim::report {

std::string limits_text(const isa::Hardware& hardware) {
  std::vector<std::string> settings;
  for (const isa::WindowLimit& limit : isa::kWindowLimits) {
    if (const isa::Limit most = hardware.*limit.most)
      settings.push_back(fmt::format("{}={}", limit.key, *most));
  }
  if (settings.empty()) return "";
  return (settings.size() == 1 ? "the limit " : "the limits ") + in_prose(settings);
}

nlohmann::ordered_json limits_json(const isa::Hardware& hardware) {
  auto json = nlohmann::ordered_json::object();
  for (const isa::WindowLimit& limit : isa::kWindowLimits) {
    if (const isa::Limit most = hardware.*limit.most) json[std::string(limit.key)] = *most;
  }
  return json;
}

std::string baselines_lack_limits(const isa::Hardware& hardware) {
  if (!hardware.has_window_limits()) return "";
  return fmt::format(" The lowerings have {}, and the baselines have none.", limits_text(hardware));
}

std::string with_lowering(std::string_view lowering, const isa::Hardware& hardware) {
  return fmt::format("With the {} lowering{}{}", lowering,
                     hardware.has_window_limits() ? " and " : "", limits_text(hardware));
}

std::string_view native_abilities(const isa::Hardware& hardware) {
  return hardware.has_window_limits() ? "native strides and no limits" : "native strides";
}

std::string cause_of_lowering(const isa::Hardware& hardware) {
  return fmt::format("stride > kernel{}{}",
                     hardware.has_window_limits() ? " or a window past " : "",
                     limits_text(hardware));
}

}  // namespace stridesim::report
