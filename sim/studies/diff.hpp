#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/integers.hpp"

namespace stridesim::studies {

/// A cycle count in two results. One side is missing for what was added or removed.
struct CycleChange {
  std::string name;
  std::optional<int64_t> before;
  std::optional<int64_t> after;

  bool is_slower(double tolerance_percent) const;
};

/// A hardware key, or the workload, lowering or precision. A missing side is empty.
struct SettingChange {
  std::string name;
  std::string before;
  std::string after;
};

struct RunDiff {
  CycleChange total;  ///< Named for the variant, or "run".
  std::vector<SettingChange> settings;
  std::vector<CycleChange> layers;  ///< In the second result's order, then those removed.
};

struct Diff {
  double tolerance_percent = 0;
  std::vector<RunDiff> runs;

  /// Totals decide: a layer's cycles also move when work overlaps its neighbour's differently.
  bool has_slowdown() const;
};

/// Compares two results of `run`, or two of `compare`, each a file or an output folder. Variants
/// and layers are matched by name, and those that share a name by their order.
Diff diff_results(const std::string& before_path, const std::string& after_path,
                  double tolerance_percent);

}  // namespace stridesim::studies
