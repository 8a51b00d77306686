#include "compiler/decide/graph_search.hpp"

#include <fmt/core.h>

#include <utility>

#include "compiler/cost/barrier.hpp"
#include "compiler/decide/conv_search.hpp"
#include "compiler/decide/paths.hpp"
#include "compiler/decide/read_path.hpp"

namespace stridesim::compiler {
namespace {

using schedule::Home;

// The estimate of a group is less sure, so it must win by this share of its time.
constexpr double kGroupHandicap = 0.01;

// Any runner-up that is within this share of what is avoided takes its place.
constexpr double kAvoidedHandicap = 0.1;

// A group that is behind the best by this share of its score is not made longer.
constexpr double kFarBehind = 0.5;

// A group may start from this many of the states before its first layer.
constexpr std::size_t kMostGroupStarts = 8;

/// A step from one state, with its result in one home.
struct Move {
  const State& from;
  Choice choice;
  KeptTensors kept;          ///< During the step.
  int64_t tensor_bytes = 0;  ///< What those take at the two ends of the SRAM.
  Handover handover;
  double penalty = 0;  ///< Whatever the plan.
  PlanCache* plan_cache = nullptr;
  double parts = 1;        ///< How many of the first core's share make up the step.
  int64_t halo_bytes = 0;  ///< That a core then receives from the others.
};

/// The tensors that may be on chip during a group: those `before` it, and with them the last or all
/// of those that it passes on.
std::vector<KeptTensors> with_results(std::span<const Step* const> steps, const KeptTensors& before,
                                      const Outline& outline) {
  std::vector<const Step*> leaving;
  for (const Step* step : steps) {
    const Storage& storage = outline.storages[step->result];
    if (!step->continues && storage.may_keep && !is_inside(storage, *steps.front(), *steps.back()))
      leaving.push_back(step);
  }
  std::vector<KeptTensors> choices{before};
  if (leaving.empty() || before.count() + std::ssize(leaving) > KeptTensors::kMost) return choices;
  choices.emplace_back(before).add(*leaving.back(), Home::sram, outline.storages);
  if (leaving.size() == 1) return choices;
  choices.push_back(before);
  for (const Step* step : leaving) choices.back().add(*step, Home::sram, outline.storages);
  return choices;
}

/// The states before a recent layer, from which a group may start.
struct Start {
  std::size_t layer = 0;
  std::vector<State> states;
};

class GraphSearch {
 public:
  GraphSearch(const graph::Graph& graph, const Outline& outline, const Pinned& pinned,
              PlanCaches& plan_caches, Groups& groups, AllShares& shares,
              const Preferences& preferences)
      : graph_(graph),
        outline_(outline),
        pinned_(pinned),
        plan_caches_(plan_caches),
        groups_(groups),
        shares_(shares),
        machine_(plan_caches.of(1).machine()),
        preferences_(preferences),
        sram_bytes_(usable_sram_bytes(machine_.hardware)) {}

  Estimated run() {
    std::vector<State> states(1);
    states[0].paths[0].rank = 0;
    for (std::size_t index = 0; index < outline_.layers.size(); ++index) {
      const schedule::Group* pin = pinned_.group(outline_.layers[index].source);
      states =
          pin != nullptr ? after_pinned_group(states, *pin, index) : after_layer(states, index);
    }
    const Path& best = *std::ranges::min_element(states[0].paths, {}, &Path::score);
    return read_path(trail_.leading_to(best.end), outline_);
  }

 private:
  std::vector<State> after_layer(const std::vector<State>& before, std::size_t index) {
    const OutlineLayer& layer = outline_.layers[index];
    const schedule::Layer* pin = pinned_.layer(layer.source);
    const schedule::Group* avoided = preferences_.avoided;
    avoided_ = avoided != nullptr && avoided->layers.back().name == layer.name ? avoided : nullptr;
    const bool pins_steps = pin != nullptr && !pin->steps.empty();
    misfit_ = pins_steps ? steps_differ(pin->steps, layer) : std::nullopt;
    if (misfit_) pinned_.refuse(layer.source, *misfit_);
    if (layer.steps.empty()) return before;
    const bool may_group = !pins_steps && runs_groups(machine_.hardware);
    if (pins_steps) starts_.clear();
    std::vector<State> after;
    for (std::size_t i = 0; i < layer.steps.size(); ++i) {
      const std::vector<State>& from = i == 0 ? before : after;
      if (may_group && i == layer.prologue)
        starts_.push_back({index, most_promising(from, kMostGroupStarts)});
      after = after_step(layer.steps[i], pins_steps ? &pin->steps[i] : nullptr, from);
      if (after.empty() && pin != nullptr) pinned_.refuse(layer.source, misfit_.value());
      if (after.empty()) throw NodeRefusal(graph_, layer.source, misfit_.value());
      if (may_group && i + 1 + layer.epilogue == layer.steps.size()) offer_groups(index, after);
      trail_.settle(after);
    }
    return after;
  }

  /// Those that end with this layer.
  void offer_groups(std::size_t index, std::vector<State>& after) {
    while (!starts_.empty() && groups_.spans().is_too_long({starts_.front().layer, index})) {
      groups_.spans().forget_start(starts_.front().layer);
      starts_.pop_front();
    }
    for (auto start = starts_.rbegin(); start != starts_.rend(); ++start) {
      if (!offer_group(*start, index, after)) start->states.clear();
    }
  }

  /// False if the group loses by so much that no longer one from this start is likely to win.
  bool offer_group(const Start& start, std::size_t last, std::vector<State>& after) {
    const LayerSpan layers{start.layer, last};
    const double least_cycles =
        start.states.empty() ? kForever : groups_.spans().least_cycles(layers);
    if (least_cycles == kForever) return true;
    const double least_score = (1 + kGroupHandicap) * least_cycles +
                               preferences_.cycles_per_pj * groups_.spans().least_energy_pj(layers);
    const double bar = best_score(after);
    double score = kForever;
    for (const State& from : start.states) {
      if (!suits_group(from.kept, groups_.spans().steps_of(layers))) continue;
      if (const double least = best_score({&from, 1}) + least_score; least >= bar) {
        score = std::min(score, least);
        continue;
      }
      for (const KeptTensors& kept :
           with_results(groups_.spans().steps_of(layers), from.kept, outline_)) {
        const int64_t room_bytes = sram_bytes_ - kept.ends().bytes();
        const GroupOption* option =
            room_bytes > 0 ? groups_.best(layers, kept, room_bytes) : nullptr;
        if (option != nullptr)
          score = std::min(score,
                           try_group(from, kept, *option, groups_.spans().steps_of(layers), after));
      }
    }
    return score - bar < kFarBehind * (bar - best_score(start.states));
  }

  /// A group runs on the first core.
  bool suits_group(const KeptTensors& kept, std::span<const Step* const> steps) const {
    return machine_.hardware.system_cores == 1 ||
           std::ranges::all_of(steps, [&](const Step* step) { return kept.suits(*step, 1); });
  }

  /// Gives the best score of the paths that it makes.
  double try_group(const State& from, const KeptTensors& kept, const GroupOption& option,
                   std::span<const Step* const> steps, std::vector<State>& after) const {
    const int64_t tensor_bytes = kept.ends().bytes();
    const Handover handover{
        .reads_latest = std::ranges::binary_search(steps.front()->reads, from.latest),
        .may_replace_input = from.freed_sram,
        .spare_bytes = sram_bytes_ - std::max(tensor_bytes, from.tensor_bytes)};
    State& target = state_after(kept, steps, after);
    Choice choice{.sure_cycles = option.cost.step.sure_cycles,
                  .energy_pj = option.cost.step.charge.energy_pj,
                  .sram_bytes = kept.bytes() + option.bytes,
                  .group = &option};
    const double handicap = is_avoided(option) ? kAvoidedHandicap : kGroupHandicap;
    double score = kForever;
    for (const Path& path : from.paths) {
      if (!path.exists()) continue;
      Progress progress = path.progress.after(option.cost.step, handover, machine_);
      progress.worker_free.values.fill(progress.worked);
      progress.penalty +=
          surcharge(option.cost.step) + handicap * (progress.done - path.progress.done);
      choice.previous = path.end;
      choice.done = progress.done;
      target.offer(progress, choice,
                   as_real(sram_bytes_ - tensor_bytes - option.bytes) * machine_.cycles_per_byte);
      score = std::min(score, progress.done + progress.penalty);
    }
    return score;
  }

  bool is_avoided(const GroupOption& option) const {
    if (avoided_ == nullptr || avoided_->stripes != option.stripes) return false;
    std::size_t steps = 0;
    for (const schedule::Layer& layer : avoided_->layers) steps += layer.steps.size();
    return steps == option.steps.size();
  }

  bool is_avoided(const Option& option) const {
    if (avoided_ == nullptr || avoided_->stripes > 1) return false;
    const auto* plan = std::get_if<ConvPlan>(&option.plan);
    const auto* earlier = std::get_if<ConvPlan>(&avoided_->layers.back().steps.back().plan);
    return plan != nullptr && earlier != nullptr && plan->tile == earlier->tile;
  }

  /// A step's own penalty has the plan cache's weight of energy, and this adds the rest.
  double surcharge(const StepCost& step) const {
    return (preferences_.cycles_per_pj - machine_.cycles_per_pj) * step.charge.energy_pj;
  }

  /// Moves `index` on to the group's last layer.
  std::vector<State> after_pinned_group(const std::vector<State>& before,
                                        const schedule::Group& pin, std::size_t& index) {
    const int64_t source = outline_.layers[index].source;
    starts_.clear();
    misfit_.reset();
    std::vector<State> after;
    try {
      const LayerSpan layers{index, last_of_pinned_group(pin, outline_, index, machine_.hardware)};
      const OutlineLayer& first = outline_.layers[std::exchange(index, layers.last)];
      const OutlineLayer& last = outline_.layers[layers.last];
      const std::vector<State> started =
          after_pins(before, first, pin.layers.front(), 0, first.prologue);
      for (const State& from : started) try_pinned_group(from, pin, layers, after);
      trail_.settle(after);
      after = after_pins(after, last, pin.layers.back(), last.steps.size() - last.epilogue,
                         last.steps.size());
    } catch (const Error& reason) {
      misfit_ = reason;
    }
    if (after.empty()) pinned_.refuse(source, misfit_.value());
    return after;
  }

  std::vector<State> after_pins(std::vector<State> states, const OutlineLayer& layer,
                                const schedule::Layer& pin, std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      states = after_step(layer.steps[i], &pin.steps[i], states);
      trail_.settle(states);
    }
    return states;
  }

  void try_pinned_group(const State& from, const schedule::Group& pin, LayerSpan layers,
                        std::vector<State>& after) {
    const std::span<const Step* const> steps = groups_.spans().steps_of(layers);
    try {
      if (!suits_group(from.kept, steps))
        throw Error("",
                    "a group runs on one core, so it cannot use a tensor in the SRAM of several");
      const KeptTensors kept = with_pinned_results(pin, outline_.layers[layers.first].prologue,
                                                   steps, from.kept, outline_, machine_.hardware);
      const GroupOption& option = groups_.pinned(layers, pin, kept);
      if (option.bytes + kept.ends().bytes() > sram_bytes_)
        return note_no_room("group's buffers", option.bytes, kept.ends().bytes());
      try_group(from, kept, option, steps, after);
    } catch (const Error& reason) {
      misfit_ = reason;
    }
  }

  std::vector<State> after_step(const Step& step, const schedule::Step* pin,
                                const std::vector<State>& before) {
    const std::uint64_t form = form_of(step.work, step.fetch);
    std::vector<State> after;
    for (const State& state : before) {
      try {
        if (pin != nullptr) {
          try_pin(step, *pin, state, after);
          continue;
        }
        try_homes(step, form, state, {}, after);
        for (const schedule::SplitBy by : all_of<schedule::SplitBy>()) {
          if (preferences_.cores > 1) try_homes(step, form, state, {preferences_.cores, by}, after);
        }
      } catch (const Error& reason) {
        misfit_ = reason;
      }
    }
    return after;
  }

  void try_homes(const Step& step, std::uint64_t form, const State& from, schedule::CoreSplit split,
                 std::vector<State>& after) {
    if (split_refusal(step, split, from.kept, shares_)) return;
    const bool is_on_chip = step.continues && from.kept.holds(step.result);
    try_front(move_of(step, from, is_on_chip ? Home::sram : Home::memory, split), step, form,
              after);
    if (step.continues || !outline_.storages[step.result].may_keep ||
        from.kept.count() >= KeptTensors::kMost || !may_keep_under(step, split, shares_))
      return;
    const bool overwrites = split.cores == 1 && from.kept.holds(step.may_overwrite);
    try_front(move_of(step, from, overwrites ? Home::residual : Home::sram, split), step, form,
              after);
  }

  Move move_of(const Step& step, const State& from, Home home, schedule::CoreSplit split) const {
    Move move{from, {.home = home, .split = split}, from.kept};
    move.kept.add(step, home, outline_.storages, shares_.part_of_result(step, home, split.cores));
    move.plan_cache = &plan_caches_.of(split.cores);
    if (split.cores > 1) {
      Shares& shares = shares_.of(split.cores);
      move.parts = shares.parts(step, split.by);
      if (home == Home::sram) move.halo_bytes = shares.spread(step.result)->halo_bytes;
    }
    move.choice.sram_bytes = move.kept.bytes();
    move.tensor_bytes = move.kept.ends().bytes();
    move.handover = {.reads_latest = std::ranges::binary_search(step.reads, from.latest),
                     .may_replace_input = home != Home::memory && from.freed_sram,
                     .spare_bytes = sram_bytes_ - std::max(move.tensor_bytes, from.tensor_bytes)};
    return move;
  }

  void try_pin(const Step& step, const schedule::Step& pin, const State& from,
               std::vector<State>& after) {
    require_home(pin.result, step, from.kept, outline_, machine_.hardware);
    require_split(pin, step, from.kept, shares_, machine_.hardware);
    const Move move = move_of(step, from, pin.result, pin.split);
    Work work = with_homes(step.work, move.kept);
    if (pin.split.cores > 1)
      work = shares_.of(pin.split.cores).part_of(step, std::move(work), pin.split.by);
    const Option& option =
        pinned_options_.emplace_back(pinned_option(work, pin.plan, move.plan_cache->machine()));
    if (option.bytes + move.tensor_bytes > sram_bytes_) {
      return note_no_room("slots", option.bytes, move.tensor_bytes);
    }
    try_option(move, option, state_after(move.kept, std::array{&step}, after));
  }

  void try_front(Move move, const Step& step, std::uint64_t form, std::vector<State>& after) {
    const int64_t room_bytes = sram_bytes_ - move.tensor_bytes;
    if (room_bytes < 0) return;
    const auto [cores, by] = move.choice.split;
    const Front& front = cores == 1 ? move.plan_cache->front(step, form, move.kept, room_bytes)
                                    : move.plan_cache->front(step, form, move.kept, room_bytes,
                                                             shares_.of(cores), by);
    const std::vector<const Option*> options = front.contenders(room_bytes);
    if (options.empty())
      return note_no_room("smallest tiles", front.least_bytes(), move.tensor_bytes);
    // Every search ranks the plans alike, so that its schedule differs only where a home does.
    move.penalty = move.parts * surcharge(options.front()->cost);
    State& target = state_after(move.kept, std::array{&step}, after);
    for (const Option* option : options) try_option(move, *option, target);
  }

  static State& state_after(const KeptTensors& during, std::span<const Step* const> steps,
                            std::vector<State>& after) {
    KeptTensors kept = during;
    for (const Step* step : steps) kept.finish(*step);
    const auto known = std::ranges::find(after, kept, &State::kept);
    if (known != after.end()) return *known;
    const bool freed_sram = kept.count() < during.count();
    return after.emplace_back(
        State{std::move(kept), during.ends().bytes(), freed_sram, steps.back()->result});
  }

  void try_option(const Move& move, const Option& option, State& target) const {
    const Machine& machine = move.plan_cache->machine();
    Filled filled = filled_out(option, sram_bytes_ - move.tensor_bytes, machine);
    if (move.choice.split.cores > 1)
      add_barrier(filled.cost, move.choice.home, move.halo_bytes, machine);
    filled.cost.buffer_bytes = filled.bytes;
    Choice choice = move.choice;
    choice.plan = &option.plan;
    choice.slots = filled.slots;
    choice.sram_bytes += filled.bytes;
    choice.sure_cycles = filled.cost.sure_cycles;
    choice.energy_pj = move.parts * filled.cost.charge.energy_pj;
    const int64_t idle_bytes = sram_bytes_ - target.tensor_bytes - filled.cost.busy_bytes;
    for (const Path& path : move.from.paths) {
      if (!path.exists()) continue;
      Progress progress = path.progress.after(filled.cost, move.handover, machine);
      progress.penalty += move.penalty;
      if (is_avoided(option))
        progress.penalty += kAvoidedHandicap * (progress.done - path.progress.done);
      choice.previous = path.end;
      choice.done = progress.done;
      target.offer(progress, choice, as_real(idle_bytes) * machine.cycles_per_byte);
    }
  }

  /// The reason that is kept is the one with the fewest tensors in the way.
  void note_no_room(std::string_view what, int64_t buffer_bytes, int64_t tensor_bytes) {
    if (misfit_ && tensor_bytes >= misfit_tensor_bytes_) return;
    misfit_tensor_bytes_ = tensor_bytes;
    const std::string beside =
        tensor_bytes == 0
            ? ""
            : fmt::format(" beside {} bytes of tensors that are kept there", tensor_bytes);
    misfit_ = Error("",
                    fmt::format("its {} need {} bytes of SRAM{}, but sram.bytes is {}", what,
                                buffer_bytes, beside, machine_.hardware.sram_bytes),
                    Grounds::hardware("sram.bytes"));
  }

  const graph::Graph& graph_;
  const Outline& outline_;
  const Pinned& pinned_;
  PlanCaches& plan_caches_;
  Groups& groups_;
  AllShares& shares_;
  const Machine& machine_;
  Preferences preferences_;
  int64_t sram_bytes_;
  const schedule::Group* avoided_ = nullptr;  ///< If it ends with the current layer.
  BackPointers trail_;
  std::deque<Start> starts_;
  std::deque<Option> pinned_options_;
  std::optional<Error> misfit_;
  int64_t misfit_tensor_bytes_ = 0;
};

}  // namespace

Estimated search_graph(const graph::Graph& graph, const Outline& outline, const Pinned& pinned,
                       PlanCaches& plan_caches, Groups& groups, AllShares& shares,
                       const Preferences& preferences) {
  return GraphSearch(graph, outline, pinned, plan_caches, groups, shares, preferences).run();
}

}  // namespace stridesim::compiler
