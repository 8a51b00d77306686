#include "stridesim/hardware.hpp"

#include "formats/hardware_file.hpp"
#include "isa/hardware/keys.hpp"

namespace stridesim {

Hardware::Hardware(const std::string& name_or_path) {
  const auto warn = [&](const std::string& warning) { warnings_.push_back(warning); };
  keys_ = std::make_shared<isa::Hardware>(formats::load_hardware(name_or_path, warn));
}

Hardware Hardware::with(std::string_view key, std::string_view value) const {
  auto keys = std::make_shared<isa::Hardware>(*keys_);
  isa::set_key(*keys, key, value);
  Hardware changed = *this;
  changed.keys_ = std::move(keys);
  return changed;
}

std::string Hardware::get(std::string_view key) const {
  return isa::to_text(isa::find_key(key).get(*keys_));
}

}  // namespace stridesim
