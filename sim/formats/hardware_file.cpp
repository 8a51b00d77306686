#include "formats/hardware_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/shipped.hpp"
#include "base/suggestion.hpp"
#include "base/text.hpp"
#include "base/yaml.hpp"
#include "formats/migrations/hardware.hpp"
#include "formats/scalesim/config.hpp"
#include "isa/hardware/keys.hpp"

namespace stridesim::formats {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHardwareFolder = "configs/hardware";
constexpr std::size_t kChainLimit = 64;

/// A scalar, or a list as `--set` spells it.
std::string text_of(const YAML::Node& value, const std::string& name) {
  if (value.IsScalar()) return value.Scalar();
  if (!value.IsSequence()) throw Error(name, "it needs a value");
  std::vector<std::string> items;
  for (const YAML::Node& item : value) items.push_back(item.Scalar());
  return joined(items, ",");
}

/// Applies one file's keys on top of what it extends.
class KeyReader {
 public:
  KeyReader(isa::Hardware& hardware, fs::path folder)
      : hardware_(hardware), folder_(std::move(folder)) {}

  void read(const YAML::Node& root) {
    for (const auto& entry : root) {
      const std::string name = lower_case(entry.first.Scalar());
      if (entry.second.IsMap()) {
        for (const auto& inner : entry.second) set(name + ".", inner.first, inner.second);
      } else if (entry.first.Scalar() != "extends" && entry.first.Scalar() != "description") {
        set("", entry.first, entry.second);
      }
    }
  }

 private:
  void set(const std::string& prefix, const YAML::Node& key, const YAML::Node& value) {
    const std::string name = prefix + lower_case(key.Scalar());
    within(line_of(key), [&] {
      const std::string hint = suggestion(name, spelled("extends", "description"));
      if (!hint.empty() && name.find('.') == std::string::npos) {
        throw Error("", fmt::format("unknown key '{}'{}", key.Scalar(), hint));
      }
      if (!seen_.insert(isa::find_key(name).name).second) throw Error(name, "it is given twice");
      set_key_from(folder_, hardware_, name, text_of(value, name));
    });
  }

  isa::Hardware& hardware_;
  fs::path folder_;
  std::set<std::string_view> seen_;
};

/// What the files that extend one another share.
struct Chain {
  std::set<fs::path> files;  ///< Those whose `extends` led here.
  std::vector<std::string> warnings;
  migrations::RemovedKeys removed;
  bool is_old =
      false;  ///< Once one of them is, it is upgraded together with those that it extends.
};

void upgrade(isa::Hardware& hardware, Chain& chain) {
  const std::vector<std::string> settings = migrations::upgrade_hardware(hardware, chain.removed);
  if (settings.empty()) return;
  chain.warnings.push_back(
      fmt::format("the hardware has dma.interleave_* keys, so it is read as an earlier release's, "
                  "with {}; write that in their place",
                  joined(settings, ", ")));
}

isa::Hardware load(const std::string& name, const fs::path& folder, Chain& chain);

isa::Hardware parse(std::string_view text, const fs::path& folder, Chain& chain) {
  const YAML::Node root = parse_yaml(text);
  if (!root.IsMap()) throw Error("", "expected hardware keys, such as 'conv: {rows: 16}'");
  const bool upgrades = chain.removed.take_from(root) && !std::exchange(chain.is_old, true);
  isa::Hardware hardware;
  if (const YAML::Node parent = root["extends"]) {
    hardware = within(line_of(parent) + ": extends", [&] {
      if (!parent.IsScalar()) throw Error("", "it takes one shipped name or path");
      return load(parent.Scalar(), folder, chain);
    });
  }
  KeyReader(hardware, folder).read(root);
  if (upgrades) upgrade(hardware, chain);
  return hardware;
}

isa::Hardware load(const std::string& name, const fs::path& folder, Chain& chain) {
  if (const auto text = find_shipped(kHardwareFolder, name)) {
    return within(name, [&] { return parse(*text, {}, chain); });
  }
  const fs::path path = folder / name;
  std::error_code missing;
  const fs::path identity = fs::canonical(path, missing);
  if (missing) {
    throw Error(path, fmt::format("no such hardware file; the shipped hardware is: {}",
                                  joined(shipped_names(kHardwareFolder), ", ")));
  }
  if (!chain.files.insert(identity).second) throw Error(path, "it extends itself, in a cycle");
  if (chain.files.size() > kChainLimit) {
    throw Error(path, fmt::format("more than {} files extend one another", kChainLimit));
  }
  const std::string text = read_file(path, kYamlLimitBytes);
  if (extension_of(path) != ".cfg") {
    return within(path, [&] { return parse(text, path.parent_path(), chain); });
  }
  const ScalesimConfig config = within(path, [&] { return parse_scalesim_config(text); });
  for (const std::string& warning : config.warnings) {
    chain.warnings.push_back(fmt::format("{}: {}", path.string(), warning));
  }
  return config.hardware;
}

}  // namespace

isa::Hardware load_hardware(const std::string& name_or_path,
                            const std::function<void(const std::string&)>& warn) {
  Chain chain;
  isa::Hardware hardware = load(name_or_path, {}, chain);
  if (warn) std::ranges::for_each(chain.warnings, warn);
  return hardware;
}

isa::Hardware parse_hardware(std::string_view text, const std::string& folder) {
  Chain chain;
  return parse(text, folder, chain);
}

void set_key_from(const std::string& folder, isa::Hardware& hardware, std::string_view name,
                  const std::string& text) {
  const bool names_file = extension_of(text).starts_with(".y");
  isa::set_key(hardware, name, names_file ? (fs::path(folder) / text).string() : text);
}

}  // namespace stridesim::formats
