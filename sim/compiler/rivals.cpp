#include "compiler/rivals.hpp"

#include <algorithm>
#include <list>

#include "compiler/trials.hpp"

namespace stridesim::compiler {
namespace {

using graph::Graph;

// A rival may turn out faster than its estimate by these shares of the time of the layers with
// stride > kernel, and of the whole network.
constexpr double kMostLayerGain = 0.3;
constexpr double kMostNetworkGain = 0.03;

/// One way to run the layers with stride > kernel.
struct Rival {
  Rival(const Contest& contest, const Lowerings& lowerings, std::optional<schedule::Fetch> fetch)
      : lowered(with_lowerings(contest.unlowered, lowerings)),
        outline(outline_of(lowered, contest.catalogue.machine().hardware)),
        subject{lowered, outline, contest.catalogue, {&contest.pinned, fetch}},
        estimate(search_graph(lowered, outline, contest.catalogue, subject.terms)) {}
  Rival(const Rival&) = delete;
  Rival& operator=(const Rival&) = delete;

  Graph lowered;
  Outline outline;
  Subject subject;
  Found estimate;
};

/// One that does not fit the hardware is no rival.
void enter(std::list<Rival>& rivals, const Contest& contest, const Lowerings& lowerings,
           std::optional<schedule::Fetch> fetch) {
  try {
    rivals.emplace_back(contest, lowerings, fetch);
  } catch (const Error&) {
    return;
  }
}

/// Each lowering for all the layers, then the favourite. A `skip` engine also tries fetching as
/// `fused` does and as a `dense` engine does.
std::list<Rival> rivals_in(const Contest& contest) {
  std::vector<Lowerings> choices;
  for (const Lowering lowering : all_of<Lowering>()) {
    const Lowerings choice = lowering == Lowering::automatic
                                 ? contest.favourite
                                 : contest.open.wherever_possible(lowering);
    if (std::ranges::count(choices, choice) == 0) choices.push_back(choice);
  }
  const bool skips =
      contest.catalogue.machine().hardware.conv_large_stride == isa::LargeStride::skip;
  std::list<Rival> rivals;
  for (const Lowerings& choice : choices) {
    enter(rivals, contest, choice, std::nullopt);
    const auto is_native = [](const auto& layer) { return layer.second == Lowering::none; };
    if (!skips || std::ranges::none_of(choice, is_native)) continue;
    for (const schedule::Fetch fetch : {schedule::Fetch::taps, schedule::Fetch::all}) {
      enter(rivals, contest, choice, fetch);
    }
  }
  return rivals;
}

/// Drops those that would lose even so.
void drop_outsiders(std::list<Rival>& rivals, const Spellings& open) {
  double least_cycles = kForever;
  for (const Rival& rival : rivals) least_cycles = std::min(least_cycles, rival.estimate.cycles);
  rivals.remove_if([&](const Rival& rival) {
    double cycles = (1 - kMostNetworkGain) * rival.estimate.cycles;
    for (const Taken& step : rival.estimate.steps) {
      if (open.contains(step.key.source)) cycles -= kMostLayerGain * step.cycles;
    }
    return cycles > least_cycles;
  });
}

/// What all the rivals start from.
struct Start {
  Lessons lessons;
  int64_t trials = 0;  ///< For each rival.
};

Found estimate_of_favourite(const Contest& contest) {
  return Rival(contest, contest.favourite, std::nullopt).estimate;
}

Start start_afresh(const Contest& contest) {
  return {.trials = TrialBudget(estimate_of_favourite(contest)).for_network};
}

Start start_from_native(const Contest& contest) {
  isa::Hardware hardware = contest.catalogue.machine().hardware;
  hardware.conv_large_stride = isa::LargeStride::skip;
  hardware.slice_enabled = false;
  const Machine machine(hardware);
  Catalogue catalogue(machine);
  Lowerings none = contest.favourite;
  std::set<int64_t> sources;
  for (auto& [source, lowering] : none) {
    lowering = Lowering::none;
    sources.insert(source);
  }
  const Pinned common = contest.pinned.without(sources);
  std::list<Rival> native;
  enter(native, {contest.unlowered, contest.open, none, common, catalogue, contest.stopwatch}, none,
        schedule::Fetch::taps);
  if (native.empty()) return start_afresh(contest);

  const TrialBudget budget(native.front().estimate);
  Start start{.trials = budget.for_some_layers};
  if (start.trials > 0) {
    best_of_trials(native.front().subject, budget.for_network, contest.stopwatch, start.lessons);
  }
  start.lessons.open_only(std::move(sources));
  return start;
}

}  // namespace

std::optional<Compiled> winner_of(const Contest& contest) {
  if (!contest.pinned.empty() && estimate_of_favourite(contest).steps.empty()) return std::nullopt;
  const Start start =
      contest.favourite.empty() ? start_afresh(contest) : start_from_native(contest);
  if (start.trials == 0) return std::nullopt;

  std::list<Rival> rivals = rivals_in(contest);
  drop_outsiders(rivals, contest.open.spellings);
  Timed best;
  Rival* winner = nullptr;
  for (Rival& rival : rivals) {
    Lessons lessons = start.lessons;
    Timed timed = best_of_trials(rival.subject, start.trials, contest.stopwatch, lessons);
    if (timed.cycles >= best.cycles) continue;
    best = std::move(timed);
    winner = &rival;
  }
  if (winner == nullptr) return std::nullopt;
  return Compiled{std::move(winner->lowered), std::move(best.decision), std::move(best.program),
                  /*had_trials=*/true};
}

}  // namespace stridesim::compiler
