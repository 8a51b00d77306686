#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/hardware/hardware.hpp"
#include "lowering/options.hpp"

namespace stridesim::studies::sweep {

inline constexpr int64_t kPointLimit = 10'000'000;

/// A network's dynamic sizes, by name.
using Sizes = std::map<std::string, int64_t>;

/// NAME, of an axis's key `dim.NAME`. None for a hardware key.
std::optional<std::string> size_name_of(std::string_view key);

/// Hardware keys and dynamic sizes that move together.
struct Axis {
  std::vector<std::string> keys;
  std::vector<std::vector<std::string>> steps;  ///< Each has a value for every key.
};

/// One combination of a workload, a step of every axis, and a lowering.
struct Point {
  int64_t index = 0;
  std::size_t workload = 0;
  Lowering lowering = Lowering::automatic;
  Objective objective = Objective::cycles;
  std::vector<std::string> values;  ///< Of Sweep::keys(), as the hardware holds them.
  isa::Hardware hardware;
  Sizes sizes;          ///< Also those that its workload lacks.
  std::string invalid;  ///< Why the hardware does not take those values; empty if it does.
};

enum class Criterion { area, watts, energy, time, average_watts };
constexpr auto names_of(Criterion /*tag*/) {
  return spelled("area", "watts", "energy", "time", "average_watts");
}

/// What a design must do on every workload, and how those that do are ranked.
struct Goal {
  std::optional<double> min_fps;
  std::optional<double> max_watts;
  std::optional<double> max_area_mm2;
  std::optional<double> max_average_watts;
  Criterion minimise = Criterion::area;
  /// The runs a second of each workload, which then share the design's time. Empty for none.
  std::vector<double> rates;
};

struct Sweep {
  std::string folder;                       ///< Where the files that it names are.
  std::vector<std::string> workload_names;  ///< As written.
  std::vector<std::string> workloads;       ///< As loaded.
  std::string hardware_name = "default";
  isa::Hardware hardware;
  std::vector<Lowering> lowerings{Lowering::automatic};
  Precision precision = Precision::standard;
  std::optional<Objective> objective;
  std::vector<Axis> axes;
  std::optional<isa::LargeStride> reference;  ///< What overhead is measured against.
  std::optional<Goal> goal;
  bool prunes = false;
  bool with_values = false;
  bool with_trials = true;
  int64_t timeout_seconds = 600;
  std::vector<std::string> warnings;

  std::vector<std::string> keys() const;

  /// Whether each point takes the objective that serves the goal.
  bool chooses_objectives() const { return goal && !objective; }

  bool has_rates() const { return goal && !goal->rates.empty(); }

  /// These stick at kLargest.
  int64_t design_count() const;
  int64_t point_count() const;

  int64_t design_of(int64_t point) const { return point / std::ssize(lowerings) % design_count(); }
  std::vector<int64_t> points_of(int64_t design) const;

  /// Workloads change slowest, then the axes in order, then lowerings. A point has the sweep's
  /// objective, or else `cycles`.
  Point point(int64_t index) const;

  /// Gives `point` the values of one of the axis's steps.
  void take_step(const Axis& axis, std::size_t step, Point& point) const;

  /// The untransformed run on the point's hardware with native strides and no limits on windows.
  Point reference_for(Point point) const;
};

/// Files that the sweep names are relative to `folder`.
Sweep parse_sweep(std::string_view text, const std::string& folder);

/// Names standard input in place of a sweep file. Its paths start from the working directory.
inline constexpr std::string_view kStandardInput = "-";

/// A shipped sweep by name, a YAML file, or kStandardInput.
Sweep load_sweep(const std::string& name_or_path);

}  // namespace stridesim::studies::sweep
