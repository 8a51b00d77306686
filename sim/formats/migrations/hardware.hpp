#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/yaml.hpp"
#include "isa/hardware/hardware.hpp"

// This folder alone knows what earlier releases stored. Each format has one step here, which turns
// an old file into today's before its reader sees it.
namespace stridesim::formats::migrations {

/// The keys that hardware descriptions no longer have. A load of more than so many planes went at
/// this rate.
struct RemovedKeys {
  std::optional<int64_t> interleave_planes;
  std::optional<double> interleave_bytes_per_cycle;

  /// Says whether `name` is one of them. The value that it takes first stays.
  bool take(std::string_view name, std::string_view text);

  /// Takes them out of a hardware file, and says whether it had any. Such a file has no version, so
  /// they are what marks it as old.
  bool take_from(const YAML::Node& file);
};

/// Gives an old description the timing that it had, as nearly as today's keys allow. Returns the
/// keys that it changed, as "key=value".
std::vector<std::string> upgrade_hardware(isa::Hardware& hardware, const RemovedKeys& removed);

}  // namespace stridesim::formats::migrations
