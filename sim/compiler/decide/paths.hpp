#pragma once

#include <array>
#include <deque>

#include "compiler/cost/progress.hpp"
#include "compiler/decide/front.hpp"
#include "compiler/steps/kept_tensors.hpp"

// What the search over a graph remembers from one step to the next.
namespace stridesim::compiler {

/// The next step may be bound by its unit or by the memory. So a state keeps its best path for each
/// of these weights of the memory's clock.
inline constexpr std::array kMemoryWeights{0.02, 0.4, 0.9};

struct GroupOption;

/// One step of a path.
struct Choice {
  int64_t previous = -1;  ///< In the trail.
  const schedule::Plan* plan = nullptr;
  schedule::Slots slots;
  schedule::Home home = schedule::Home::memory;
  schedule::CoreSplit split;
  double done = 0;
  double sure_cycles = 0;
  double energy_pj = 0;
  int64_t sram_bytes = 0;
  const GroupOption* group = nullptr;  ///< If it stands for all the steps of one.
};

struct Path {
  Progress progress;
  Choice last;
  int64_t end = -1;  ///< Where `last` is in the trail, once it has lasted a whole step.
  double rank = kForever;

  bool exists() const { return rank < kForever; }

  /// Were the network to end here.
  double score() const { return exists() ? progress.done + progress.penalty : kForever; }
};

/// The paths that leave the same tensors in the same places.
struct State {
  KeptTensors kept;
  int64_t tensor_bytes = 0;  ///< At the two ends of the SRAM, during the latest step.
  bool freed_sram = false;   ///< Whether that step was the last to read a tensor there.
  StorageId latest = kNoStorage;
  std::array<Path, kMemoryWeights.size()> paths;

  /// Keeps the path wherever it is the best. Later loads can run `lead_cycles` ahead at the most.
  void offer(const Progress& progress, const Choice& choice, double lead_cycles);
};

/// The state that leaves most room, and the best of the others.
std::vector<State> most_promising(std::vector<State> states, std::size_t count);

/// The best of any of their paths.
double best_score(std::span<const State> states);

/// The choices of all the paths that have lasted a step.
class BackPointers {
 public:
  /// Drops the worst states, but never the one that leaves most room, and records the paths left.
  void settle(std::vector<State>& states);

  /// From the first step to `end`.
  std::vector<const Choice*> leading_to(int64_t end) const;

 private:
  std::deque<Choice> choices_;
};

}  // namespace stridesim::compiler
