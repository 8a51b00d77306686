#include "compiler/decide/graph_search.hpp"

#include <fmt/core.h>

#include <cmath>
#include <deque>

#include "compiler/cost/conv_loops.hpp"
#include "compiler/cost/progress.hpp"
#include "compiler/decide/conv_search.hpp"
#include "isa/cost/cost.hpp"

namespace stridesim::compiler {
namespace {

using schedule::Home;

// Only graphs with many tensors alive at once reach these, which keep the time linear.
constexpr std::size_t kMostStates = 16;
constexpr int64_t kMostKeptTensors = 64;

// A plan that is this much slower than the best that fits cannot win by the room that it leaves.
constexpr double kHopeless = 1.25;

// The next step may be bound by its unit or by the memory. So a state keeps its best path for each
// of these weights of the memory's clock.
constexpr std::array kMemoryWeights{0.02, 0.4, 0.9};

/// One step of a path.
struct Choice {
  int64_t previous = -1;  ///< In the trail.
  const Way* way = nullptr;
  const Option* option = nullptr;
  schedule::Slots slots;
  Home home = Home::memory;
  double done = 0;
  int64_t sram_bytes = 0;
};

struct Path {
  Progress progress;
  Choice last;
  int64_t end = -1;  ///< Where `last` is in the trail, once it has lasted a whole step.
  double rank = kForever;
};

/// The paths that leave the same tensors in the same places.
struct State {
  KeptTensors kept;
  int64_t tensor_bytes = 0;  ///< At the two ends of the SRAM, during the latest step.
  StorageId latest = kNoStorage;
  std::array<Path, kMemoryWeights.size()> paths;
};

class GraphSearch {
 public:
  GraphSearch(const graph::Graph& graph, const Outline& outline, const Pinned& pinned,
              Catalogue& catalogue)
      : graph_(graph),
        outline_(outline),
        pinned_(pinned),
        catalogue_(catalogue),
        machine_(catalogue.machine()),
        sram_bytes_(usable_sram_bytes(machine_.hardware)),
        cycles_per_byte_(1 / isa::memory_pace(machine_.hardware).bytes_per_cycle) {}

  Found run() {
    std::vector<State> states(1);
    states[0].paths[0].rank = 0;
    for (const OutlineLayer& layer : outline_.layers) states = after_layer(states, layer);
    const Path* best = &states[0].paths[0];
    const auto total = [](const Path& path) { return path.progress.done + path.progress.effort; };
    for (const Path& path : states[0].paths) {
      if (path.rank < kForever && total(path) < total(*best)) best = &path;
    }
    return {decision_of(best->end), best->progress.done};
  }

 private:
  std::vector<State> after_layer(const std::vector<State>& before, const OutlineLayer& layer) {
    const schedule::Layer* pin = pinned_.layer(layer.source);
    misfit_.reset();
    std::vector<State> after;
    for (const Way& way : layer.ways) {
      const bool pins_steps = pin != nullptr && !pin->steps.empty();
      if (pins_steps && (misfit_ = steps_differ(pin->steps, way))) continue;
      if (way.steps.empty()) return before;
      std::vector<State> midway;
      for (std::size_t i = 0; i < way.steps.size(); ++i) {
        std::vector<State> next;
        take_step(i == 0 ? before : midway, way, way.steps[i], pins_steps ? &pin->steps[i] : nullptr,
                  i + 1 == way.steps.size() ? after : next);
        settle(next);
        midway = std::move(next);
      }
    }
    if (after.empty() && pin != nullptr) pinned_.refuse(layer.source, misfit_.value());
    if (after.empty()) throw NodeRefusal(graph_, layer.source, misfit_.value());
    settle(after);
    return after;
  }

  void take_step(const std::vector<State>& before, const Way& way, const Step& step,
                 const schedule::Step* pin, std::vector<State>& after) {
    const Catalogue::Entry entry = catalogue_.entry(step.work);
    for (const State& state : before) {
      const bool overwrites = state.kept.holds(step.may_overwrite);
      for (const Home home : {Home::memory, overwrites ? Home::residual : Home::sram}) {
        if (pin != nullptr && home != Home::memory) break;
        try {
          try_home(state, {.way = &way, .home = pin != nullptr ? pin->result : home}, step, pin, entry, after);
        } catch (const Error& reason) {
          misfit_ = reason;
        }
      }
    }
  }

  void try_home(const State& state, Choice choice, const Step& step, const schedule::Step* pin,
                const Catalogue::Entry& entry, std::vector<State>& after) {
    if (pin != nullptr) require_home(state, step, choice.home);
    const bool may_keep = outline_.storages[step.result].may_keep && state.kept.count() < kMostKeptTensors;
    if (pin == nullptr && choice.home != Home::memory && !may_keep) return;
    KeptTensors kept = state.kept;
    kept.add(step, choice.home, outline_.storages);
    const int64_t tensor_bytes = kept.ends().bytes();
    const int64_t room_bytes = sram_bytes_ - tensor_bytes;
    if (pin == nullptr && room_bytes < 0) return;

    std::span<const Option> options;
    int64_t least_bytes = 0;
    if (pin != nullptr) {
      options = {&own_options_.emplace_back(pinned_option(with_homes(step.work, kept), pin->plan, machine_)), 1};
      least_bytes = options[0].bytes;
    } else {
      const Front& front = entry.front(kept);
      options = front.options();
      least_bytes = options.empty() ? front.least_bytes() : options[0].bytes;
    }
    if (least_bytes > room_bytes) {
      if (pin != nullptr || choice.home == Home::memory) note_no_room(least_bytes, tensor_bytes, pin != nullptr);
      return;
    }

    choice.sram_bytes = kept.bytes();
    kept.finish(step);
    auto target = std::ranges::find(after, kept, &State::kept);
    if (target == after.end()) target = after.insert(target, {std::move(kept), tensor_bytes, step.result});
    const bool reads_latest = state.latest != kNoStorage && reads(step, state.latest);
    const int64_t spare_bytes = sram_bytes_ - std::max(tensor_bytes, state.tensor_bytes);
    double best_score = kForever;
    for (auto option = options.rbegin(); option != options.rend(); ++option) {
      if (option->bytes > room_bytes) continue;
      best_score = std::min(best_score, option->cost.score());
      if (option->cost.score() > kHopeless * best_score) break;
      try_option(state, choice, *option, room_bytes, spare_bytes, reads_latest, *target);
    }
  }

  static bool reads(const Step& step, StorageId id) { return std::ranges::binary_search(step.reads, id); }

  void try_option(const State& state, Choice choice, const Option& option, int64_t room_bytes,
                  int64_t spare_bytes, bool reads_latest, State& target) const {
    choice.option = &option;
    StepCost cost = option.cost;
    int64_t bytes = option.bytes;
    if (const auto* plan = std::get_if<ConvPlan>(&option.plan)) {
      choice.slots = option.tiles ? with_spare_room(option, room_bytes - option.bytes) : plan->slots;
      if (choice.slots != plan->slots) {
        cost = conv_step_cost(*option.tiles, plan->outer, choice.slots, machine_);
        bytes = buffer_bytes(*option.tiles, choice.slots);
      }
    }
    choice.sram_bytes += bytes;
    const double lead_cycles =
        static_cast<double>(sram_bytes_ - target.tensor_bytes - cost.busy_bytes) * cycles_per_byte_;
    for (const Path& path : state.paths) {
      if (path.rank == kForever) continue;
      const Progress progress = path.progress.after(cost, reads_latest, spare_bytes, machine_);
      const double unit_clock = (progress.worked + progress.done) / 2;
      const double memory_clock = std::max(progress.memory_free, progress.worked - lead_cycles);
      choice.previous = path.end;
      choice.done = progress.done;
      for (std::size_t i = 0; i < kMemoryWeights.size(); ++i) {
        const double rank = unit_clock + kMemoryWeights[i] * (memory_clock - unit_clock) + progress.effort;
        if (rank < target.paths[i].rank) target.paths[i] = {progress, choice, -1, rank};
      }
    }
  }

  void require_home(const State& state, const Step& step, Home home) const {
    if (home != Home::memory && !outline_.storages[step.result].may_keep) {
      throw Error("", machine_.hardware.sram_keeps_tensors
                          ? "its result is an output of the network, so it must go to memory"
                          : "its result must go to memory, since sram.keeps_tensors is false");
    }
    if (home == Home::residual && !state.kept.holds(step.may_overwrite)) {
      throw Error("", "its result cannot replace a residual, since it adds none that is in SRAM and "
                      "that nothing reads afterwards");
    }
  }

  void note_no_room(int64_t buffer_bytes, int64_t tensor_bytes, bool is_pinned) {
    if (misfit_ && tensor_bytes > misfit_tensor_bytes_) return;
    misfit_tensor_bytes_ = tensor_bytes;
    const std::string beside =
        tensor_bytes == 0 ? "" : fmt::format(" beside {} bytes of tensors that are kept there", tensor_bytes);
    misfit_ = Error("",
                    fmt::format("its {} need {} bytes of SRAM{}, but sram.bytes is {}",
                                is_pinned ? "slots" : "smallest tiles", buffer_bytes, beside,
                                machine_.hardware.sram_bytes),
                    Grounds::hardware("sram.bytes"));
  }

  /// Drops the worst states, but never the one that leaves most room, and records the paths left.
  void settle(std::vector<State>& states) {
    if (states.size() > kMostStates) {
      std::iter_swap(states.begin(), std::ranges::min_element(states, {}, [](const State& state) {
                       return state.kept.ends().bytes();
                     }));
      std::stable_sort(states.begin() + 1, states.end(), [](const State& a, const State& b) {
        return a.paths[1].rank < b.paths[1].rank;
      });
      states.resize(kMostStates);
    }
    for (State& state : states) {
      const Choice* last = nullptr;
      for (Path& path : state.paths) {
        const Choice& choice = path.last;
        if (last != nullptr && last->option == choice.option && last->previous == choice.previous &&
            last->home == choice.home) {
          path.rank = kForever;
          continue;
        }
        last = &trail_.emplace_back(choice);
        path.end = std::ssize(trail_) - 1;
      }
    }
  }

  schedule::Decision decision_of(int64_t end) const {
    std::vector<const Choice*> choices;
    for (; end >= 0; end = trail_[end].previous) choices.push_back(&trail_[end]);
    schedule::Decision decision;
    int64_t done = 0;
    for (const OutlineLayer& layer : outline_.layers) {
      if (layer.ways.front().steps.empty()) continue;
      const Way& way = *choices.back()->way;
      schedule::Layer scheduled{layer.name, way.lowering};
      for (const Step& step : way.steps) {
        const Choice& choice = *choices.back();
        choices.pop_back();
        schedule::Plan plan = choice.option->plan;
        if (auto* conv = std::get_if<ConvPlan>(&plan)) conv->slots = choice.slots;
        scheduled.steps.push_back({kind_of(step.work), choice.home, plan});
        const int64_t before = std::exchange(done, std::llround(std::min(choice.done, 0x1p62)));
        decision.forecasts.push_back({done - before, choice.sram_bytes});
      }
      decision.schedule.groups.push_back({.layers = {std::move(scheduled)}});
    }
    return decision;
  }

  const graph::Graph& graph_;
  const Outline& outline_;
  const Pinned& pinned_;
  Catalogue& catalogue_;
  const Machine& machine_;
  int64_t sram_bytes_;
  double cycles_per_byte_;
  std::deque<Choice> trail_;
  std::deque<Option> own_options_;
  std::optional<Error> misfit_;
  int64_t misfit_tensor_bytes_ = 0;
};

}  // namespace

Found search_graph(const graph::Graph& graph, const Outline& outline, const Pinned& pinned,
                   Catalogue& catalogue) {
  return GraphSearch(graph, outline, pinned, catalogue).run();
}

}  // namespace stridesim::compiler
