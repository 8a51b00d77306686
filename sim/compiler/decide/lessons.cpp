#include "compiler/decide/lessons.hpp"

#include <algorithm>
#include <cstdlib>

namespace stridesim::compiler {
namespace {

// A layer that holds leaves the best schedule's plan only to gain this share of its time. The
// share is less while others try new plans, since the simulation will show whether it was right.
constexpr double kLoyalty = 0.15;
constexpr double kLoyaltyOnTrial = 0.02;

schedule::Plan plan_of(const StepKey& key) {
  schedule::Plan plan = *key.plan;
  if (auto* conv = std::get_if<schedule::ConvPlan>(&plan)) conv->fetch = key.fetch;
  return plan;
}

}  // namespace

bool Lessons::Record::is_of(const StepKey& key) const {
  return step == key.step && homes == key.homes && plan == plan_of(key);
}

void Lessons::Mean::add(double value) {
  sum += value;
  count += 1;
}

void Lessons::learn(std::span<const Taken> steps, const std::map<int64_t, int64_t>& layer_cycles,
                    bool is_best) {
  std::vector<Sighting> sightings;
  while (!steps.empty()) {
    const int64_t source = steps.front().key.source;
    const auto cycles = static_cast<double>(layer_cycles.at(source));
    double excess = cycles;
    std::size_t count = 0;
    for (; count < steps.size() && steps[count].key.source == source; ++count) {
      excess -= steps[count].cycles;
    }
    sightings.push_back({steps.first(count), cycles, excess});
    steps = steps.subspan(count);
  }
  for (const Sighting& sighting : blamed_on_open(sightings)) note(sighting, is_best);
}

/// The open layers. If another has changed its pace, the nearest of them has caused that.
std::vector<Lessons::Sighting> Lessons::blamed_on_open(const std::vector<Sighting>& all) const {
  std::vector<Sighting> open;
  for (const Sighting& sighting : all) {
    if (is_open(sighting.source())) open.push_back(sighting);
  }
  if (open.empty()) return open;
  auto nearest = open.begin();
  for (const Sighting& held : all) {
    const auto known = layers_.find(held.source());
    if (is_open(held.source()) || known == layers_.end()) continue;
    const auto distance = [&](auto other) { return std::abs(other->source() - held.source()); };
    while (nearest + 1 != open.end() && distance(nearest + 1) <= distance(nearest)) ++nearest;
    nearest->excess +=
        held.excess - known->second.best_excess * static_cast<double>(held.steps.size());
  }
  return open;
}

void Lessons::note(const Sighting& sighting, bool is_best) {
  // Only a whole layer is timed, so its steps share the difference.
  const auto steps = static_cast<double>(sighting.steps.size());
  const double excess = sighting.excess / steps;
  Layer& layer = layers_[sighting.source()];
  layer.excess.add(excess);
  layer.cycles.add(sighting.cycles / steps);
  if (is_best) {
    layer.best_excess = excess;
    for (Record& record : layer.records) record.is_in_best = false;
  }
  for (const Taken& step : sighting.steps) {
    const StepKey& key = step.key;
    auto record =
        std::ranges::find_if(layer.records, [&](const Record& known) { return known.is_of(key); });
    if (record == layer.records.end()) {
      record = layer.records.insert(record, {key.step, key.homes, plan_of(key)});
    }
    record->excess.add(excess);
    record->is_in_best = record->is_in_best || is_best;
  }
}

double Lessons::correction(const StepKey& key) const {
  const auto found = layers_.find(key.source);
  if (found == layers_.end()) return 0;
  const Layer& layer = found->second;
  const auto record =
      std::ranges::find_if(layer.records, [&](const Record& known) { return known.is_of(key); });
  const bool is_tried = record != layer.records.end();
  if (!hope_ || !is_open(key.source)) {
    if (is_tried && record->is_in_best) return 0;
    const double worse = is_tried ? record->excess.value() - layer.best_excess : -layer.best_excess;
    return std::max(worse, 0.0) + (hope_ > 0.0 ? kLoyaltyOnTrial : kLoyalty) * layer.cycles.value();
  }
  if (is_tried) return record->excess.value();

  // Some of a layer's error is the same for all its plans. Hope takes the kinder view of how much.
  const double excess = layer.excess.value();
  const double expected = *hope_ > 0 ? std::min(excess, excess / 2) : std::max(excess, excess / 2);
  return expected - *hope_ * layer.cycles.value();
}

}  // namespace stridesim::compiler
