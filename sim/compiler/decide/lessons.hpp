#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "schedule/schedule.hpp"

namespace stridesim::compiler {

/// One way to take one step of a layer.
struct StepKey {
  int64_t source = 0;
  std::size_t step = 0;
  std::uint64_t homes = 0;  ///< A bit for each operand that is on chip.
  const schedule::Plan* plan = nullptr;

  /// The plan's, but only where there is a choice. An engine that can fetch in just one way then
  /// learns what one that is held to that way does.
  schedule::Fetch fetch = schedule::Fetch::taps;
};

/// A step of a schedule, and its estimated cycles.
struct Taken {
  StepKey key;
  double cycles = 0;
};

/// What simulations have shown of a network's steps, and how the next search should use that.
class Lessons {
 public:
  /// `layer_cycles` is by source. `is_best` says that no schedule so far was faster.
  void learn(std::span<const Taken> steps, const std::map<int64_t, int64_t>& layer_cycles,
             bool is_best);

  /// From now on only these layers try other plans. The rest hold to the best schedule.
  void open_only(std::set<int64_t> sources) { open_ = std::move(sources); }

  /// In the open layers, a plan that has not been tried counts as faster than its estimate by this
  /// share of the layer's time, or as slower if that is negative. Without a hope, they hold too.
  void set_hope(std::optional<double> share) { hope_ = share; }

  /// The cycles that a search should add to a step's estimate.
  double correction(const StepKey& key) const;

 private:
  struct Mean {
    double sum = 0;
    double count = 0;

    void add(double value);
    double value() const { return count > 0 ? sum / count : 0; }
  };

  struct Record {
    std::size_t step = 0;
    std::uint64_t homes = 0;
    schedule::Plan plan;
    Mean excess;  ///< Simulated cycles less estimated ones.
    bool is_in_best = false;

    bool is_of(const StepKey& key) const;
  };

  /// The means are for one step.
  struct Layer {
    std::vector<Record> records;
    Mean excess;
    Mean cycles;
    double best_excess = 0;
  };

  /// A layer in one simulation.
  struct Sighting {
    std::span<const Taken> steps;
    double cycles = 0;
    double excess = 0;

    int64_t source() const { return steps.front().key.source; }
  };

  std::vector<Sighting> blamed_on_open(const std::vector<Sighting>& all) const;
  void note(const Sighting& sighting, bool is_best);
  bool is_open(int64_t source) const { return !open_ || open_->contains(source); }

  std::map<int64_t, Layer> layers_;        ///< By source.
  std::optional<std::set<int64_t>> open_;  ///< Every layer, if absent.
  std::optional<double> hope_;
};

}  // namespace stridesim::compiler
