#include "isa/hardware/dram_device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <iterator>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/names.hpp"
#include "base/shipped.hpp"
#include "base/suggestion.hpp"
#include "base/text.hpp"
#include "base/yaml.hpp"
#include "isa/hardware/dram_power.hpp"

namespace stridesim::isa {
namespace {

constexpr std::string_view kMemoryFolder = "configs/memory";
constexpr int64_t kLargestFigure = 1 << 20;
constexpr int64_t kBankLimit = 1024;

struct Field {
  std::string_view name;
  int64_t DramDevice::*member;
};

using D = DramDevice;
constexpr std::array kFields{
    Field{"clock_mhz", &D::clock_mhz},
    Field{"geometry.ranks", &D::ranks},
    Field{"geometry.bank_groups", &D::bank_groups},
    Field{"geometry.banks_per_group", &D::banks_per_group},
    Field{"geometry.row_bytes", &D::row_bytes},
    Field{"geometry.line_bytes", &D::line_bytes},
    Field{"timing.burst", &D::burst_cycles},
    Field{"timing.cl", &D::cl},
    Field{"timing.cwl", &D::cwl},
    Field{"timing.trcd", &D::trcd},
    Field{"timing.trp", &D::trp},
    Field{"timing.tras", &D::tras},
    Field{"timing.trtp", &D::trtp},
    Field{"timing.twr", &D::twr},
    Field{"timing.tccd_l", &D::tccd_l},
    Field{"timing.trrd_s", &D::trrd_s},
    Field{"timing.trrd_l", &D::trrd_l},
    Field{"timing.tfaw", &D::tfaw},
    Field{"timing.twtr_s", &D::twtr_s},
    Field{"timing.twtr_l", &D::twtr_l},
    Field{"timing.trtrs", &D::trtrs},
    Field{"timing.trfc", &D::trfc},
    Field{"timing.trefi", &D::trefi},
    Field{"controller.queue_lines", &D::queue_lines},
    Field{"controller.bank_queue_lines", &D::bank_queue_lines},
    Field{"controller.write_buffer_lines", &D::write_buffer_lines},
    Field{"controller.write_batch_lines", &D::write_batch_lines},
};

void set_field(DramDevice& device, const std::string& name, const YAML::Node& value) {
  const auto* field = std::ranges::find(kFields, name, &Field::name);
  if (field == kFields.end()) {
    std::array<std::string_view, kFields.size()> known;
    std::ranges::transform(kFields, known.begin(), &Field::name);
    throw Error(line_of(value), fmt::format("unknown key '{}'{}", name, suggestion(name, known)));
  }
  const int64_t figure = within(name, [&] { return parse_integer(value.Scalar()); });
  if (figure < 1 || figure > kLargestFigure) {
    throw Error(name, fmt::format("{} is outside 1 to {}", figure, kLargestFigure));
  }
  if (name.starts_with("geometry") && !std::has_single_bit(static_cast<std::uint64_t>(figure))) {
    throw Error(name, "it must be a power of two");
  }
  device.*field->member = figure;
}

void check_whole(const DramDevice& device) {
  for (const Field& field : kFields) {
    if (device.*field.member == 0) throw Error(std::string(field.name), "it is missing");
  }
  if (device.line_bytes > device.row_bytes)
    throw Error("geometry.line_bytes", "a line must fit a row");
  if (device.ranks * device.bank_groups * device.banks_per_group > kBankLimit) {
    throw Error("geometry", fmt::format("a channel has at most {} banks", kBankLimit));
  }
  if (device.trefi <= 2 * (device.trfc + device.trp + device.trcd + device.tfaw)) {
    throw Error("timing.trefi", "it leaves too little time between refreshes");
  }
}

DramDevice parse_device(std::string_view text) {
  const YAML::Node root = parse_yaml(text);
  if (!root.IsMap()) throw Error("", "expected a DRAM's keys, such as 'clock_mhz: 1600'");
  DramDevice device;
  DramPowerKeys power;
  const auto set = [&](const std::string& name, const YAML::Node& value) {
    if (name.starts_with("power")) return power.set(name, value);
    set_field(device, name, value);
  };
  for (const auto& entry : root) {
    const std::string name = lower_case(entry.first.Scalar());
    if (entry.second.IsMap()) {
      for (const auto& inner : entry.second) {
        set(name + "." + lower_case(inner.first.Scalar()), inner.second);
      }
    } else if (name != "description") {
      set(name, entry.second);
    }
  }
  check_whole(device);
  device.power = power.power();
  std::vector<std::string> pairs;
  pairs.reserve(kFields.size());
  for (const Field& field : kFields)
    pairs.push_back(fmt::format("{}: {}", field.name, device.*field.member));
  std::ranges::copy(power.pairs(), std::back_inserter(pairs));
  device.text = fmt::format("{{{}}}", joined(pairs, ", "));
  return device;
}

}  // namespace

std::optional<DramDevice> load_dram_device(std::string_view source) {
  const std::string name = lower_case(source);
  if (name == "none") return std::nullopt;
  if (source.starts_with('{')) return parse_device(source);
  if (const auto text = find_shipped(kMemoryFolder, name)) {
    DramDevice device = parse_device(*text);
    device.text = name;
    return device;
  }
  const std::string path(source);
  if (!extension_of(path).starts_with(".y")) {
    throw Error("", fmt::format("'{}' is not none, a .yaml file or one of {}", source,
                                joined(shipped_names(kMemoryFolder), ", ")));
  }
  const std::string text = read_file(path, kYamlLimitBytes);
  return within(path, [&] { return parse_device(text); });
}

const std::optional<DramDevice>& default_dram_device() {
  static const std::optional<DramDevice> device = load_dram_device("ddr4-3200");
  return device;
}

}  // namespace stridesim::isa
