#include "isa/hardware/dram_power.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/suggestion.hpp"
#include "base/text.hpp"

namespace stridesim::isa {
namespace {

constexpr double kLargestPowerFigure = 1e6;

constexpr auto kPowerKeys =
    spelled("power.devices", "power.volts", "power.idd0", "power.idd2n", "power.idd3n",
            "power.idd4r", "power.idd4w", "power.idd5", "power.idd6", "power.read_io_pj_per_bit",
            "power.write_io_pj_per_bit");

double power_figure(const YAML::Node& value) {
  const double figure = parse_real(value.Scalar());
  if (figure >= 0 && figure <= kLargestPowerFigure) return figure;
  throw Error("", fmt::format("{} is outside 0 to {}", figure, kLargestPowerFigure));
}

}  // namespace

void DramPowerKeys::set(const std::string& name, const YAML::Node& value) {
  if (std::ranges::find(kPowerKeys, name) == kPowerKeys.end()) {
    throw Error(line_of(value),
                fmt::format("unknown key '{}'{}", name, suggestion(name, kPowerKeys)));
  }
  std::vector<double> list;
  within(name, [&] {
    if (!value.IsSequence()) return list.push_back(power_figure(value));
    for (const YAML::Node& item : value) list.push_back(power_figure(item));
    if (list.empty()) throw Error("", "it needs a value");
  });
  figures_[name] = std::move(list);
}

const std::vector<double>& DramPowerKeys::figures(const std::string& name,
                                                  std::size_t count) const {
  const auto found = figures_.find(name);
  if (found == figures_.end()) throw Error(name, "it is missing");
  if (found->second.size() == count) return found->second;
  throw Error(name, fmt::format("it has {} figures, but needs {}", found->second.size(), count));
}

std::optional<DramPower> DramPowerKeys::power() const {
  if (figures_.empty()) return std::nullopt;
  if (!figures_.contains("power.volts")) throw Error("power.volts", "it is missing");
  const std::vector<double>& volts = figures_.at("power.volts");
  const double devices = figures("power.devices", 1).front();
  const auto mw = [&](const std::string& name, double standby_mw = 0) {
    const std::vector<double>& currents = figures(name, volts.size());
    const double sum =
        devices * std::inner_product(volts.begin(), volts.end(), currents.begin(), 0.0);
    if (sum < standby_mw) throw Error(name, "it is below the standby current, which it includes");
    return sum;
  };
  const auto io_pj = [&](const std::string& name) {
    return figures_.contains(name) ? figures(name, 1).front() : 0;
  };
  const double precharged_mw = mw("power.idd2n");
  const double active_mw = mw("power.idd3n");
  return DramPower{.idd0_mw = mw("power.idd0", precharged_mw),
                   .idd2n_mw = precharged_mw,
                   .idd3n_mw = active_mw,
                   .idd4r_mw = mw("power.idd4r", active_mw),
                   .idd4w_mw = mw("power.idd4w", active_mw),
                   .idd5_mw = mw("power.idd5", active_mw),
                   .idd6_mw = mw("power.idd6"),
                   .read_io_pj_per_bit = io_pj("power.read_io_pj_per_bit"),
                   .write_io_pj_per_bit = io_pj("power.write_io_pj_per_bit")};
}

std::vector<std::string> DramPowerKeys::pairs() const {
  std::vector<std::string> texts;
  texts.reserve(figures_.size());
  for (const auto& [name, list] : figures_)
    texts.push_back(fmt::format("{}: [{}]", name, joined(list, ", ")));
  return texts;
}

}  // namespace stridesim::isa
