#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/yaml.hpp"
#include "isa/hardware/dram_device.hpp"

namespace stridesim::isa {

/// The `power` keys of a DRAM's description. A voltage or a current has a figure for each supply.
class DramPowerKeys {
 public:
  void set(const std::string& name, const YAML::Node& value);

  /// None if no key was set. Refuses keys that are missing or do not agree.
  std::optional<DramPower> power() const;

  /// Each key that was set, as "name: value".
  std::vector<std::string> pairs() const;

 private:
  const std::vector<double>& figures(const std::string& name, std::size_t count) const;

  std::map<std::string, std::vector<double>> figures_;
};

}  // namespace stridesim::isa
