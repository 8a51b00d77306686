#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace stridesim {

namespace isa {
struct Hardware;
}

/// One NPU and its memory, as the keys of docs/hardware.md describe them. It never changes, and
/// copies are cheap.
class Hardware {
 public:
  /// Reads a shipped description by name, a YAML file or a SCALE-Sim .cfg file.
  explicit Hardware(const std::string& name_or_path = "default");

  /// A copy with one key changed, as `--set` would.
  [[nodiscard]] Hardware with(std::string_view key, std::string_view value) const;

  /// A key's value, as text that `with` takes.
  std::string get(std::string_view key) const;

  /// The settings of a .cfg file that have no effect here.
  const std::vector<std::string>& warnings() const { return warnings_; }

  // The rest is for stridesim's own use.
  template <std::same_as<isa::Hardware> Keys>  // A template, as the type is incomplete here.
  explicit Hardware(const Keys& keys) : keys_(std::make_shared<Keys>(keys)) {}
  const isa::Hardware& keys() const { return *keys_; }

 private:
  std::shared_ptr<const isa::Hardware> keys_;
  std::vector<std::string> warnings_;
};

}  // namespace stridesim
