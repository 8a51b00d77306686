#include "compiler/decide/paths.hpp"

#include <algorithm>

namespace stridesim::compiler {
namespace {

// Only graphs with many tensors alive at once reach this, which keeps the time linear.
constexpr std::size_t kMostStates = 16;

}  // namespace

void State::offer(const Progress& progress, const Choice& choice, double lead_cycles) {
  const double unit_clock = (progress.worked + progress.done) / 2;
  const double memory_clock = std::max(progress.memory_free, progress.worked - lead_cycles);
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const double rank =
        unit_clock + kMemoryWeights[i] * (memory_clock - unit_clock) + progress.penalty;
    if (rank < paths[i].rank) paths[i] = {progress, choice, -1, rank};
  }
}

std::vector<State> most_promising(std::vector<State> states, std::size_t count) {
  if (states.size() <= count) return states;
  const auto taken_bytes = [](const State& state) { return state.kept.ends().bytes(); };
  std::iter_swap(states.begin(), std::ranges::min_element(states, {}, taken_bytes));
  // A path that only repeated the one before it has lost its rank.
  const auto rank = [](const State& state) {
    return state.paths[state.paths[1].exists() ? 1 : 0].rank;
  };
  std::stable_sort(states.begin() + 1, states.end(),
                   [&](const State& a, const State& b) { return rank(a) < rank(b); });
  states.resize(count);
  return states;
}

double best_score(std::span<const State> states) {
  double best = kForever;
  for (const State& state : states) {
    for (const Path& path : state.paths) best = std::min(best, path.score());
  }
  return best;
}

void BackPointers::settle(std::vector<State>& states) {
  if (states.size() > kMostStates) states = most_promising(std::move(states), kMostStates);
  for (State& state : states) {
    const Choice* last = nullptr;
    for (Path& path : state.paths) {
      const Choice& choice = path.last;
      const bool repeats = last != nullptr && last->plan == choice.plan &&
                           last->group == choice.group && last->previous == choice.previous &&
                           last->home == choice.home;
      if (repeats) {
        path.rank = kForever;
        continue;
      }
      last = &choices_.emplace_back(choice);
      path.end = std::ssize(choices_) - 1;
    }
  }
}

std::vector<const Choice*> BackPointers::leading_to(int64_t end) const {
  std::vector<const Choice*> choices;
  for (; end >= 0; end = choices_[end].previous) choices.push_back(&choices_[end]);
  std::ranges::reverse(choices);
  return choices;
}

}  // namespace stridesim::compiler
