#pragma once

#include <fmt/core.h>

#include <initializer_list>
#include <string_view>

#include "base/text.hpp"
#include "formats/workload.hpp"
#include "isa/hardware/keys.hpp"

namespace stridesim::test {

/// A network with one input, x, from the YAML of its layers.
inline graph::Graph network(const Shape& input, std::initializer_list<std::string_view> layers) {
  return formats::parse_yaml_workload(fmt::format("inputs: {{x: [{}]}}\nlayers: [{{{}}}]\n",
                                                  joined(input, ", "), joined(layers, "}, {")),
                                      "net.yaml");
}

/// The default hardware with some "key=value" settings.
inline isa::Hardware hardware_with(std::initializer_list<std::string_view> settings) {
  isa::Hardware hardware;
  for (const std::string_view setting : settings) isa::apply_setting(hardware, setting);
  return hardware;
}

}  // namespace stridesim::test
