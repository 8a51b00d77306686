#include "studies/sweep/census.hpp"

namespace stridesim::studies::sweep {
namespace {

/// What a design's steps tell, each by itself, since every key is on one axis only.
class StepTable {
 public:
  struct Entry {
    Fingerprint fingerprint = 0;  ///< For a step, what it adds.
    bool is_invalid = false;
  };

  explicit StepTable(const Sweep& sweep) : base_(fingerprint_of(sweep.hardware)) {
    for (const Axis& axis : sweep.axes) {
      std::vector<Entry>& steps = axes_.emplace_back();
      for (std::size_t step = 0; step < axis.steps.size(); ++step)
        steps.push_back(entry_of(sweep, axis, step));
    }
  }

  Entry of(int64_t design) const {
    Entry sum{base_};
    for (std::size_t axis = axes_.size(); axis-- > 0; design /= std::ssize(axes_[axis])) {
      const Entry& step = axes_[axis][design % std::ssize(axes_[axis])];
      sum.fingerprint += step.fingerprint;
      sum.is_invalid = sum.is_invalid || step.is_invalid;
    }
    return sum;
  }

 private:
  static Entry entry_of(const Sweep& sweep, const Axis& axis, std::size_t step) {
    Point point{.hardware = sweep.hardware};
    sweep.take_step(axis, step, point);
    Entry entry{.is_invalid = !point.invalid.empty()};
    for (const std::string& key : axis.keys) {
      if (size_name_of(key)) continue;
      entry.fingerprint +=
          fingerprint_of(point.hardware, key) - fingerprint_of(sweep.hardware, key);
    }
    return entry;
  }

  Fingerprint base_;
  std::vector<std::vector<Entry>> axes_;
};

/// The points are all of one design, and leave out none that they are judged with.
void look_up(const Sweep& sweep, const Store& store, std::span<const int64_t> points,
             Census& census) {
  const std::size_t group_size = judged_with(sweep, points.front()).size();
  for (; !points.empty(); points = points.subspan(group_size)) {
    for (const Chosen& chosen : choose_runs(sweep, store, points.first(group_size))) {
      const Point& point = chosen.point;
      ++census.points;
      if (!point.invalid.empty() && census.invalid++ == 0) census.first_invalid = point.invalid;
      const std::vector<Point> runs = runs_needed(sweep, store, chosen);
      if (runs.empty()) continue;
      if (census.unfinished.empty()) census.first_unfinished = store.find(runs.front()).reason;
      census.unfinished.push_back(point.index);
    }
  }
}

std::vector<int64_t> points_in(const Sweep& sweep, int64_t design, Shard shard) {
  std::vector<int64_t> points = sweep.points_of(design);
  std::erase_if(points, [&](int64_t point) {
    const int64_t unit = sweep.has_rates() ? design : point / std::ssize(sweep.lowerings);
    return unit % shard.count != shard.index;
  });
  return points;
}

}  // namespace

Census take_census(const Sweep& sweep, const Store& store, Shard shard) {
  const StepTable steps(sweep);
  const std::unordered_set<Fingerprint> stored = store.fingerprints();
  Census census;
  for (int64_t design = 0; design < sweep.design_count(); ++design) {
    const std::vector<int64_t> points = points_in(sweep, design, shard);
    if (points.empty()) continue;
    const auto [fingerprint, is_invalid] = steps.of(design);
    // The first of each kind is looked up for its reason.
    if (is_invalid && census.invalid > 0) {
      census.points += std::ssize(points);
      census.invalid += std::ssize(points);
    } else if (!is_invalid && !census.unfinished.empty() && !stored.contains(fingerprint)) {
      census.points += std::ssize(points);
      census.unfinished.insert(census.unfinished.end(), points.begin(), points.end());
    } else {
      look_up(sweep, store, points, census);
    }
  }
  return census;
}

Census census_of_designs(const Sweep& sweep, const Store& store, std::span<const int64_t> designs) {
  Census census;
  for (const int64_t design : designs) look_up(sweep, store, sweep.points_of(design), census);
  return census;
}

}  // namespace stridesim::studies::sweep
