#include "formats/migrations/hardware.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/yaml.hpp"
#include "isa/cost/cost.hpp"
#include "isa/cost/stream.hpp"
#include "isa/hardware/keys.hpp"

namespace stridesim::formats::migrations {
namespace {

// The old keys' ranges and defaults.
constexpr int64_t kMostPlanes = 4096;
constexpr double kLeastRate = 0.001;
constexpr double kMostRate = 1e9;
constexpr double kUsualRate = 64;

// The bounds of dma.plane_stall_cycles, where it must not be 0.
constexpr double kLeastStall = 0.001;
constexpr double kMostStall = 1000;

template <class Number>
void keep_first(std::optional<Number>& kept, Number number, Number low, Number high) {
  if (!(number >= low && number <= high)) {
    throw Error("", fmt::format("{} is out of range; it takes {} to {}", number, low, high));
  }
  if (!kept) kept = number;
}

bool take_entries(RemovedKeys& removed, YAML::Node map, const std::string& prefix) {
  std::vector<YAML::Node> taken;
  for (const auto& entry : map) {
    within(line_of(entry.first), [&] {
      if (removed.take(prefix + entry.first.Scalar(), entry.second.Scalar()))
        taken.push_back(entry.first);
    });
  }
  for (const YAML::Node& key : taken) map.remove(key);
  return !taken.empty();
}

/// A fraction was a sustained rate, with the pauses already in it.
void upgrade_output_rate(isa::Hardware& hardware) {
  if (hardware.output_elements_per_cycle == std::floor(hardware.output_elements_per_cycle)) return;
  hardware.output_gap_cycles = hardware.output_credit_cycles = 0;
}

// Sets of twice as many planes as went at full speed, whose second half stalls, give the old rate
// for every whole number of sets.
void upgrade_interleaving(isa::Hardware& hardware, int64_t fast_planes, double bytes_per_cycle) {
  if (fast_planes == kMostPlanes) return;
  const double pace = 1 / bytes_per_cycle;
  const double word_pace = 1 / static_cast<double>(hardware.sram_word_bytes);
  const double memory_pace = 1 / isa::memory_pace(hardware).bytes_per_cycle;
  // A load that stalls at all takes at most a word a cycle, so no stall may be the nearer.
  if (pace < word_pace && pace - memory_pace < word_pace - pace) return;
  // Of the old rate and the stalls, the slower counted.
  if (isa::gathering_cycles_per_byte(kMostPlanes, kLargest, hardware) >= pace) return;

  // One plane alone never stalls, so that case needs no direct planes, and is exact.
  hardware.dma_direct_planes = fast_planes == 1 ? 0 : fast_planes;
  hardware.dma_plane_set = std::min(2 * fast_planes, kMostPlanes);
  const double stalling_share = 1 - static_cast<double>(hardware.dma_direct_planes) /
                                        static_cast<double>(hardware.dma_plane_set);
  hardware.dma_plane_stall_cycles =
      std::clamp((pace / word_pace - 1) / stalling_share, kLeastStall, kMostStall);
  hardware.dma_row_stall_cycles = 0;
}

}  // namespace

bool RemovedKeys::take(std::string_view name, std::string_view text) {
  const std::string key = lower_case(trimmed(name));
  return within(key, [&] {
    if (key == "dma.interleave_planes") {
      keep_first<int64_t>(interleave_planes, parse_integer(trimmed(text)), 1, kMostPlanes);
      return true;
    }
    if (key != "dma.interleave_bytes_per_cycle") return false;
    keep_first(interleave_bytes_per_cycle, parse_real(trimmed(text)), kLeastRate, kMostRate);
    return true;
  });
}

bool RemovedKeys::take_from(const YAML::Node& file) {
  std::vector<std::pair<std::string, YAML::Node>> maps{{"", file}};
  for (const auto& entry : file) {
    if (entry.second.IsMap()) maps.emplace_back(entry.first.Scalar() + ".", entry.second);
  }
  bool had_any = false;
  for (const auto& [prefix, map] : maps) had_any = take_entries(*this, map, prefix) || had_any;
  return had_any;
}

std::vector<std::string> upgrade_hardware(isa::Hardware& hardware, const RemovedKeys& removed) {
  const isa::Hardware old = hardware;
  upgrade_output_rate(hardware);
  hardware.process_max_mhz = std::max(hardware.process_max_mhz, hardware.clock_mhz);
  upgrade_interleaving(hardware, removed.interleave_planes.value_or(kMostPlanes),
                       removed.interleave_bytes_per_cycle.value_or(kUsualRate));
  std::vector<std::string> settings;
  for (const isa::HardwareKey& key : isa::hardware_keys()) {
    if (key.get(hardware) == key.get(old)) continue;
    settings.push_back(fmt::format("{}={}", key.name, isa::to_text(key.get(hardware))));
  }
  return settings;
}

}  // namespace stridesim::formats::migrations
