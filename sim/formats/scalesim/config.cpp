#include "formats/scalesim/config.hpp"

#include <fmt/core.h>
#include <ini.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/lines.hpp"
#include "base/text.hpp"
#include "isa/hardware/keys.hpp"

namespace stridesim::formats {
namespace {

constexpr double kAnyRate = 1e9;

/// The file's settings, whatever their section, and which of them have been used.
class Settings {
 public:
  explicit Settings(std::string_view text) {
    // inih would take an indented line for the rest of the value above it.
    std::string plain;
    for_each_line(text, [&](int64_t /*number*/, std::string_view line) {
      plain.append(trimmed(with_plain_spaces(line.substr(0, line.find('#'))))).push_back('\n');
    });
    const int bad_line = ini_parse_string(plain.c_str(), &Settings::add, this);
    if (!repeated_.empty()) throw Error(repeated_, "it is given twice");
    if (bad_line != 0) {
      throw Error(fmt::format("line {}", bad_line), "expected '[section]' or 'Name: value'");
    }
  }

  bool has(std::string_view name) const { return unused_.contains(lower_case(name)); }

  /// Uses up a setting that must be there, naming it in any refusal of `read`.
  template <class Read>
  auto take(const std::string& name, Read read) {
    if (!has(name)) {
      throw Error(name, "it is missing; a SCALE-Sim configuration needs it");
    }
    const auto entry = unused_.extract(lower_case(name));
    return within(name, [&] { return read(entry.mapped().value); });
  }

  /// Uses up a setting if it has a value other than `neutral`, and says whether it has.
  bool take_unless(std::string_view name, std::string_view neutral) {
    const auto entry = unused_.find(lower_case(name));
    if (entry == unused_.end() || lower_case(entry->second.value) == neutral) return false;
    unused_.erase(entry);
    return true;
  }

  std::vector<std::string> unused() const {
    std::vector<std::string> names;
    names.reserve(unused_.size());
    for (const auto& entry : unused_) names.push_back(entry.second.name);
    return names;
  }

 private:
  struct Setting {
    std::string name;
    std::string value;
  };

  static int add(void* self, const char* /*section*/, const char* name, const char* value) {
    auto& settings = *static_cast<Settings*>(self);
    if (!settings.unused_.try_emplace(lower_case(name), Setting{name, value}).second) {
      settings.repeated_ = name;
    }
    return 1;
  }

  std::map<std::string, Setting> unused_;  ///< By lower-case name.
  std::string repeated_;
};

/// An array with nothing around it that could hold it up.
isa::Hardware bare_array() {
  isa::Hardware hardware;
  hardware.conv_types = {ElementType::int8, ElementType::fp16, ElementType::fp32};
  hardware.conv_large_stride = isa::LargeStride::skip;
  hardware.conv_tap_packing = isa::TapPacking::all;
  hardware.conv_group_packing = false;
  hardware.conv_startup_cycles = 0;
  hardware.conv_accumulator_bytes = int64_t{1} << 32;
  hardware.output_elements_per_cycle = kAnyRate;
  hardware.sram_banks = 65'536;
  hardware.sram_ports = 16;
  hardware.sram_word_bytes = 65'536;
  hardware.dma_burst_bytes = 65'536;
  hardware.dma_requests_in_flight = 4096;
  hardware.dma_descriptor_cycles = 0;
  hardware.dma_descriptor_rank = 16;
  hardware.dma_runs_per_cycle = 65'536;
  hardware.slice_bytes_per_cycle = kAnyRate;
  hardware.pad_bytes_per_cycle = kAnyRate;
  hardware.memory_device.reset();
  hardware.memory_latency_cycles = 0;
  hardware.memory_bytes_per_cycle = kAnyRate;
  hardware.memory_shared_channel = false;
  hardware.weights_decoder_bytes_per_cycle = kAnyRate;
  // Those sizes stand for "no limit", so they have no price.
  hardware.gates_slice_per_byte = hardware.gates_pad_per_byte = hardware.gates_run_generator = 0;
  hardware.gates_dma_per_byte = hardware.gates_dma_level = hardware.gates_decoder_per_byte = 0;
  hardware.gates_flip_flop = hardware.gates_multiplexer = 0;
  hardware.area_mm2_per_buffer_kib = hardware.area_mm2_per_output_lane = hardware.area_port_share =
      0;
  return hardware;
}

isa::ArrayKind parse_dataflow(std::string_view text) {
  constexpr std::array kKinds{isa::ArrayKind::weight_stationary, isa::ArrayKind::output_stationary,
                              isa::ArrayKind::input_stationary};
  return kKinds.at(choose(text, spelled("ws", "os", "is")));
}

int64_t parse_buffer_kib(std::string_view text) {
  constexpr int64_t kMostKib = int64_t{1} << 22;
  const int64_t kib = parse_integer(text);
  if (kib >= 1 && kib <= kMostKib) return kib;
  throw Error("", fmt::format("{} is out of range; it takes 1 to {}", kib, kMostKib));
}

bool is_user(std::string_view text) { return choose(text, spelled("calc", "user")) == 1; }

bool is_true(std::string_view text) { return choose(text, spelled("false", "true")) == 1; }

/// Words a cycle.
double parse_port_rate(std::string_view text) {
  constexpr double kLeast = 0.001;
  const double rate = parse_real(trimmed(text));
  if (rate >= kLeast && rate <= kAnyRate) return rate;
  throw Error("", fmt::format("{} is out of range; it takes {} to {}", text, kLeast, kAnyRate));
}

/// SCALE-Sim has a port for each operand. In v2 `Bandwidth` is the rate of each, and in v3 that of
/// the output's alone.
void take_bandwidths(Settings& settings, ScalesimConfig& config) {
  const double write_rate = settings.take("Bandwidth", [&](std::string_view list) {
    const std::size_t comma = list.find(',');
    if (comma != std::string_view::npos) {
      config.warnings.emplace_back("only the first figure of Bandwidth counts");
    }
    return parse_port_rate(list.substr(0, comma));
  });
  double read_rate = 0;
  for (const char* port : {"IfmapSRAMBankBandwidth", "FilterSRAMBankBandwidth"}) {
    read_rate += settings.has(port) ? settings.take(port, parse_port_rate) : write_rate;
  }
  // The link has one rate for both directions, so the output stage stands for the output's port.
  config.hardware.memory_bytes_per_cycle = std::min(read_rate, kAnyRate);
  isa::set_key(config.hardware, "output.elements_per_cycle", fmt::format("{}", write_rate));
  // They count words. Without them lines stay whole, so that nearby runs share a DMA request.
  config.hardware.memory_line_bytes = 1;
  if (write_rate > read_rate) {
    config.warnings.push_back(fmt::format(
        "Bandwidth is {}, but writes go no faster here than the two read ports together, {}",
        write_rate, read_rate));
  }
}

/// Warns of features that are switched on and that change SCALE-Sim's own cycles.
void take_unmodelled_features(Settings& settings, ScalesimConfig& config) {
  struct Feature {
    std::string_view name;
    std::string_view off;
  };
  constexpr std::array kFeatures{
      Feature{"OptimizedMapping", "false"}, Feature{"UseRamulatorTrace", "false"},
      Feature{"IfmapCustomLayout", "false"}, Feature{"FilterCustomLayout", "false"},
      Feature{"MemoryBanks", "1"}};
  std::vector<std::string_view> names;
  for (const Feature& feature : kFeatures) {
    if (settings.take_unless(feature.name, feature.off)) names.push_back(feature.name);
  }
  if (names.empty()) return;
  config.warnings.push_back(
      fmt::format("these settings are not modelled, so SCALE-Sim's cycles may differ: {}",
                  joined(names, ", ")));
}

}  // namespace

ScalesimConfig parse_scalesim_config(std::string_view text) {
  Settings settings(text);
  ScalesimConfig config{bare_array()};
  const auto into = [&](std::string_view key) {
    return [&config, key](std::string_view value) { isa::set_key(config.hardware, key, value); };
  };

  settings.take("ArrayHeight", into("conv.rows"));
  settings.take("ArrayWidth", into("conv.cols"));
  config.hardware.conv_array = settings.take("Dataflow", parse_dataflow);
  int64_t sram_kib = 0;
  for (const char* buffer : {"IfmapSramSzkB", "FilterSramSzkB", "OfmapSramSzkB"}) {
    sram_kib += settings.take(buffer, parse_buffer_kib);
  }
  isa::set_key(config.hardware, "sram.bytes", fmt::format("{}KiB", sram_kib));
  if (settings.has("InterfaceBandwidth") && settings.take("InterfaceBandwidth", is_user)) {
    take_bandwidths(settings, config);
  }
  if (settings.has("SparsitySupport") && settings.take("SparsitySupport", is_true)) {
    config.hardware.conv_sparse_speedup = Sparsity::kLongestBlock;
  }
  take_unmodelled_features(settings, config);

  config.warnings.emplace_back(
      "SCALE-Sim's words are bytes, so float models are timed in int8; --precision fp16 gives "
      "values");
  if (const std::vector<std::string> unused = settings.unused(); !unused.empty()) {
    config.warnings.push_back(
        fmt::format("these settings have no meaning here: {}", joined(unused, ", ")));
  }
  return config;
}

}  // namespace stridesim::formats
