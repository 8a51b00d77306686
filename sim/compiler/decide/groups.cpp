#include "compiler/decide/groups.hpp"

#include <fmt/core.h>

#include <bit>
#include <utility>

#include "compiler/decide/pins.hpp"
#include "compiler/steps/describe_conv.hpp"

namespace stridesim::compiler {
namespace {

using schedule::Home;

// These keep the search linear in the length of the network, and short for a large picture.
constexpr std::size_t kMostGroupSteps = 48;
constexpr int64_t kMostStripes = 2048;

// With fewer, the steps would hardly overlap.
constexpr int64_t kFewestStripes = 3;

// Stripes that are this much slower than thicker ones only get worse by thinning.
constexpr double kFarSlower = 1.06;

// The most that one step's slots may take, beside its weights.
constexpr int64_t kMostSlotBytes = 256 << 10;

double least_cycles_of(const Work& work, const isa::Hardware& hardware) {
  if (const auto* conv = std::get_if<ConvWork>(&work))
    return least_engine_cycles(conv->problem, hardware);
  int64_t elements = 0;
  if (const auto* map = std::get_if<MapWork>(&work))
    elements = element_count(map->operands.back().shape);
  if (const auto* pool = std::get_if<PoolWork>(&work))
    elements = saturating_mul(element_count(pool->output.shape),
                              element_count(kernel_of(pool->pool.windows)));
  return static_cast<double>(elements) / static_cast<double>(hardware.vector_lanes);
}

int64_t weights_bytes_of(const Work& work) {
  const auto* conv = std::get_if<ConvWork>(&work);
  if (conv == nullptr) return 0;
  const ConvProblem& problem = conv->problem;
  return (problem.is_stack ? 1 : problem.groups) * problem.filters * problem.channels *
         problem.taps() * bytes_of(problem.weight_type);
}

double least_pj_of(const Work& work, const Machine& machine) {
  const auto* conv = std::get_if<ConvWork>(&work);
  if (conv == nullptr) return 0;
  const ConvProblem& problem = conv->problem;
  return arithmetic_pj(problem, machine) +
         array_cost(problem, band_tile(problem, problem.outputs), machine).pj +
         as_real(weights_bytes_of(work)) / problem.coding.compression *
             machine.prices.dram.read_pj_per_byte;
}

/// Storages are numbered in order, so their distances from the result tell who reads what.
std::uint64_t wiring_of(const Step& step, const Outline& outline) {
  const Storage& result = outline.storages[step.result];
  std::uint64_t hash = mixed(mixed(result.bytes, step.continues ? 1 : 0), result.may_roll ? 1 : 0);
  for_each_view(step.work, [&](const View& view) {
    hash = mixed(mixed(hash, view.storage - step.result), view.address);
  });
  return hash;
}

/// Whether a layer begins with a map that frees more than it makes, as the product of a SiLU does.
/// A group would then do better to begin or end after it than before.
bool shrinks(const OutlineLayer& layer, const Outline& outline) {
  if (layer.steps.empty() || layer.prologue > 0 ||
      !std::holds_alternative<MapWork>(layer.steps.front().work))
    return false;
  const Step& map = layer.steps.front();
  int64_t freed_bytes = 0;
  for (const StorageId id : map.frees) {
    if (outline.storages[id].may_keep) freed_bytes += outline.storages[id].bytes;
  }
  return freed_bytes >= 2 * outline.storages[map.result].bytes;
}

/// Whether each layer passes something on to a later one of them.
bool hang_together(std::span<const Step* const> steps) {
  for (std::size_t reached = steps.size() - 1, reader = reached; reached > 0; --reader) {
    if (reader < reached) return false;
    for (std::size_t writer = 0; writer < reached; ++writer) {
      const StorageId id = steps[writer]->result;
      if (id == steps[reader]->result || std::ranges::binary_search(steps[reader]->reads, id))
        reached = writer;
    }
  }
  return true;
}

}  // namespace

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

Groups::Groups(const Outline& outline, Catalogue& catalogue, KnownGroups& known)
    : outline_(outline),
      catalogue_(catalogue),
      machine_(catalogue.machine()),
      known_(known),
      is_poor_cut_(outline.layers.size() + 1) {
  Sums sums;
  for (const OutlineLayer& layer : outline.layers) {
    is_poor_cut_[starts_.size()] = shrinks(layer, outline);
    const std::size_t first = sums.steps;
    starts_.push_back(sums);
    ends_.push_back(sums);
    for (const Step& step : layer.steps) {
      steps_.push_back(&step);
      forms_.push_back(
          mixed(form_of(step.work, step.fetch), static_cast<std::uint64_t>(step.striping)));
      wirings_.push_back(mixed(forms_.back(), wiring_of(step, outline)));
      sums.energy_pj += least_pj_of(step.work, machine_);
      sums.weights_bytes += weights_bytes_of(step.work);
      sums.cycles[worker_of(step.work)] += least_cycles_of(step.work, machine_.hardware);
      if (++sums.steps == first + layer.prologue) starts_.back() = sums;
      if (sums.steps == first + layer.steps.size() - layer.epilogue) ends_.back() = sums;
    }
  }
  cuts_.resize(steps_.size());
}

std::span<const Step* const> Groups::steps_of(LayerSpan layers) const {
  return std::span(steps_).first(ends_[layers.last].steps).subspan(starts_[layers.first].steps);
}

bool Groups::is_too_long(LayerSpan layers) const {
  const Sums& from = starts_[layers.first];
  const Sums& to = ends_[layers.last];
  return to.steps - from.steps > kMostGroupSteps ||
         to.weights_bytes - from.weights_bytes >= machine_.hardware.sram_bytes;
}

double Groups::least_cycles(LayerSpan layers) {
  const Sums& from = starts_[layers.first];
  const Sums& to = ends_[layers.last];
  if (is_poor_cut_[layers.first] || is_poor_cut_[layers.last + 1] || to.steps - from.steps < 2 ||
      leading_rows(layers) < kFewestStripes || cut(to.steps - 1).rows() == 1 ||
      !hang_together(steps_of(layers)))
    return kForever;
  return std::max(to.cycles[Worker::engine] - from.cycles[Worker::engine],
                  to.cycles[Worker::vector] - from.cycles[Worker::vector]);
}

double Groups::least_energy_pj(LayerSpan layers) const {
  return ends_[layers.last].energy_pj - starts_[layers.first].energy_pj;
}

void Groups::forget_start(std::size_t layer) {
  rounds_.erase(rounds_.lower_bound({layer, 0}), rounds_.lower_bound({layer + 1, 0}));
}

std::uint64_t Groups::content_of(LayerSpan layers, const KeptTensors& kept) const {
  const std::span<const Step* const> steps = steps_of(layers);
  const std::size_t first = starts_[layers.first].steps;
  std::uint64_t hash = ends_[layers.first].steps - first;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Storage& result = outline_.storages[steps[i]->result];
    std::uint64_t facts = steps[i]->result - steps.front()->result;
    const auto note = [&](bool fact) { facts = std::rotl(facts, 1) ^ (fact ? 1 : 0); };
    note(is_inside(result, *steps.front(), *steps.back()));
    note(result.last_write <= steps.back()->time);
    note(kept.holds(steps[i]->result));
    for (const StorageId id : steps[i]->reads) note(kept.holds(id));
    hash = mixed(hash + wirings_[first + i], facts);
  }
  return hash;
}

const Cut& Groups::cut(std::size_t step) {
  std::optional<Cut>& known = cuts_[step];
  if (!known) known = cut_of(*steps_[step]);
  return *known;
}

int64_t Groups::leading_rows(LayerSpan layers) {
  int64_t rows = 1;
  for (std::size_t step = starts_[layers.first].steps; step < ends_[layers.first].steps; ++step)
    rows = std::max(rows, cut(step).rows());
  return rows;
}

const Rounds& Groups::rounds_of(LayerSpan layers, int64_t stripes) {
  Rounds& rounds =
      rounds_.try_emplace({layers.first, stripes}, outline_.storages, stripes).first->second;
  for (std::size_t step = starts_[layers.first].steps + rounds.steps();
       step < ends_[layers.last].steps; ++step)
    rounds.add(*steps_[step], cut(step));
  return rounds;
}

Groups::Draft Groups::draft(LayerSpan layers, int64_t stripes, const KeptTensors& kept) {
  const std::span<const Step* const> steps = steps_of(layers);
  const Rounds& rounds = rounds_of(layers, stripes);
  Draft draft{.layers = layers,
              .homes = std::vector<Home>(steps.size()),
              .placed_forms = std::vector<std::uint64_t>(steps.size()),
              .plans = std::vector<const StripePlan*>(steps.size()),
              .costs = std::vector<MemberCost>(steps.size())};
  draft.on_chip.reserve(2 * steps.size());
  PerEnum<Worker, StorageId> latest{{kNoStorage, kNoStorage, kNoStorage}};
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Step& step = *steps[i];
    const Storage& result = outline_.storages[step.result];
    const Home home = draft.homes[i] = is_inside(result, *steps.front(), *steps.back())
                                           ? Home::stripes
                                       : kept.holds(step.result) ? Home::sram
                                                                 : Home::memory;
    const std::optional<Ring> ring = rounds.ring_of(i, home, steps.size());
    if (ring || home == Home::sram) draft.on_chip.push_back(step.result);
    for (const StorageId id : step.reads) {
      if (kept.holds(id)) draft.on_chip.push_back(id);
    }
    const StorageId before = std::exchange(latest[worker_of(step.work)], step.result);
    draft.costs[i].reads_latest = std::ranges::binary_search(step.reads, before);
    if (ring && ring->is_stored)
      draft.costs[i].ring_store = TransferEstimate(result.bytes).store_cost(machine_);
  }
  std::ranges::sort(draft.on_chip);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const std::size_t step = starts_[layers.first].steps + i;
    draft.placed_forms[i] = forms_[step];
    for (const Reach& reach : cut(step).reaches) {
      const bool is_on_chip = std::ranges::binary_search(draft.on_chip, reach.view.storage);
      draft.placed_forms[i] = mixed(draft.placed_forms[i], is_on_chip ? 1 : 0);
      if (!is_on_chip && (reach.writes || reach.varies)) draft.costs[i].streams = true;
    }
  }
  return draft;
}

void Groups::set_stripes(Draft& draft, int64_t stripes) {
  const Rounds& rounds = *(draft.rounds = &rounds_of(draft.layers, stripes));
  draft.ring_bytes = 0;
  for (std::size_t i = 0; i < draft.homes.size(); ++i) {
    if (const std::optional<Ring> ring = rounds.ring_of(i, draft.homes[i], draft.homes.size()))
      draft.ring_bytes += sram_aligned(ring->bytes());
  }
}

Work Groups::stripe(const Draft& draft, std::size_t member) {
  const std::size_t step = starts_[draft.layers.first].steps + member;
  const Work work = placed(steps_[step]->work, [&](StorageId id) {
    return Place{std::ranges::binary_search(draft.on_chip, id) ? isa::Space::sram
                                                               : isa::Space::memory};
  });
  return stripe_of(work, cut(step), draft.rounds->stripe_rows(member));
}

Groups::StripePlan Groups::plan_of(const Work& stripe, const Option& option) const {
  const auto* conv = std::get_if<ConvWork>(&stripe);
  if (conv == nullptr) return {option.plan, &option.cost, option.bytes};
  const ConvPlan plan = holding_weights(conv->problem, std::get<ConvPlan>(option.plan));
  const int64_t bytes =
      total_bytes(buffers_of(with_fetch(conv->problem, plan.fetch), plan, machine_.hardware));
  return {plan,
          &option.cost,
          bytes,
          bytes - option.bytes,
          weights_tile_bytes(conv->problem, plan.tile),
          expansion_of(conv->problem, machine_.hardware)};
}

const Groups::StripePlan& Groups::choose(const Draft& draft, std::size_t member,
                                         int64_t budget_bytes) {
  const std::uint64_t key =
      mixed(mixed(draft.placed_forms[member], draft.rounds->stripe_rows(member)), budget_bytes);
  if (const auto known = known_.plans.find(key); known != known_.plans.end()) return known->second;
  const Work work = stripe(draft, member);
  const std::vector<const Option*> options =
      catalogue_.front(work, steps_of(draft.layers)[member]->fetch, budget_bytes)
          .contenders(budget_bytes);
  return known_.plans[key] = options.empty() ? StripePlan{} : plan_of(work, *options[0]);
}

// Every step has the same budget for its slots, which halves until they all fit.
bool Groups::choose_plans(Draft& draft, int64_t room_bytes) {
  const LayerSpan layers = draft.layers;
  room_bytes -= draft.ring_bytes;
  const int64_t slot_bytes =
      room_bytes - (ends_[layers.last].weights_bytes - starts_[layers.first].weights_bytes);
  const int64_t least_budget = Front::small_bytes(usable_sram_bytes(machine_.hardware));
  if (slot_bytes <= 0) return false;
  for (int64_t budget = kMostSlotBytes; budget > least_budget / 2; budget /= 2) {
    if (budget > slot_bytes && budget > least_budget) continue;
    int64_t bytes = 0;
    for (std::size_t i = 0; i < draft.plans.size() && bytes <= room_bytes; ++i) {
      draft.plans[i] = &choose(draft, i, budget);
      if (draft.plans[i]->cost == nullptr) return false;
      bytes += draft.plans[i]->bytes;
    }
    if (bytes <= room_bytes) return true;
  }
  return false;
}

GroupOption Groups::priced(Draft& draft) const {
  GroupOption option{.stripes = draft.rounds->stripes(), .bytes = draft.ring_bytes};
  for (std::size_t i = 0; i < draft.plans.size(); ++i) {
    const StripePlan& plan = *draft.plans[i];
    MemberCost& cost = draft.costs[i];
    option.bytes += plan.bytes;
    cost.stripe = plan.cost;
    cost.stripes = draft.rounds->stripes_of(i);
    cost.rounds = draft.rounds->rounds_of(i);
    cost.weights_bytes = plan.weights_bytes;
    cost.slot_bytes = plan.slot_bytes;
    const std::size_t step = starts_[draft.layers.first].steps + i;
    if (kind_of(steps_[step]->work) == schedule::StepKind::matmul)
      cost.weight_loads = as_real(cuts_[step].value().images);
    cost.expansion = plan.expansion;
  }
  option.cost = group_cost(draft.costs, option.bytes, machine_);
  return option;
}

void Groups::add_steps(const Draft& draft, GroupOption& option) const {
  option.steps.reserve(draft.plans.size());
  for (const Step* step : steps_of(draft.layers)) {
    const std::size_t i = option.steps.size();
    option.steps.push_back({kind_of(step->work), draft.homes[i], &draft.plans[i]->plan});
  }
}

// Thinner stripes overlap better and need less room, until their fixed costs tell.
std::optional<GroupOption> Groups::search(LayerSpan layers, const KeptTensors& kept,
                                          int64_t room_bytes) {
  const int64_t rows = leading_rows(layers);
  auto each = static_cast<int64_t>(std::bit_floor<std::uint64_t>(rows / kFewestStripes));
  Draft group = draft(layers, ceil_div(rows, each), kept);
  // A row of scores is long, so each head needs as many stripes as a picture.
  const bool has_scores = steps_of(layers).front()->striping == Striping::matrices;
  const int64_t most_stripes = has_scores ? schedule::kStripeLimit : kMostStripes;
  std::optional<GroupOption> best;
  for (int64_t last_bytes = kLargest; each > 0 && ceil_div(rows, each) <= most_stripes; each /= 2) {
    set_stripes(group, ceil_div(rows, each));
    // The rings shrink by about as much again as they just did, and rounding may double that. With
    // only a few stripes, a ring may still be its whole tensor, which says nothing.
    if (last_bytes < kLargest &&
        group.ring_bytes - 2 * (last_bytes - group.ring_bytes) > room_bytes &&
        ceil_div(rows, each) > 4 * kFewestStripes)
      break;
    last_bytes = group.ring_bytes;
    if (!choose_plans(group, room_bytes)) continue;
    GroupOption option = priced(group);
    const double bar = best ? best->cost.step.score(machine_) : kForever;
    const double score = option.cost.step.score(machine_);
    if (score > kFarSlower * bar) break;
    if (score < bar) add_steps(group, best.emplace(std::move(option)));
  }
  return best;
}

const GroupOption* Groups::best(LayerSpan layers, const KeptTensors& kept, int64_t room_bytes) {
  // The best for a larger room is the best for any that it fits.
  using Best = KnownGroups::Best;
  std::list<Best>& known = known_.best[content_of(layers, kept)];
  if (known.empty())
    known.push_back({usable_sram_bytes(machine_.hardware),
                     search(layers, kept, usable_sram_bytes(machine_.hardware))});
  const auto serves = [&](const Best& best) {
    return best.room_bytes >= room_bytes && (!best.option || best.option->bytes <= room_bytes);
  };
  const auto found = std::ranges::find_if(known, serves);
  const Best& best = found != known.end()
                         ? *found
                         : known.emplace_back(Best{room_bytes, search(layers, kept, room_bytes)});
  return best.option ? &*best.option : nullptr;
}

const GroupOption& Groups::pinned(LayerSpan layers, const schedule::Group& pin,
                                  const KeptTensors& kept) {
  Draft group = draft(layers, pin.stripes, kept);
  set_stripes(group, pin.stripes);
  std::size_t member = 0;
  for (const schedule::Layer& layer : pin.layers) {
    const std::size_t prologue = member == 0 ? outline_.layers[layers.first].prologue : 0;
    for (const schedule::Step& step : std::span(layer.steps).subspan(prologue)) {
      if (member == group.plans.size()) break;  // The rest is the epilogue.
      within(fmt::format("in its group, layer '{}'", layer.name), [&] {
        if (step.result != group.homes[member]) {
          throw Error("", fmt::format("its result is {}, but must be {}: stripes is for just the "
                                      "tensors that no other layer uses",
                                      name_of(step.result), name_of(group.homes[member])));
        }
        const Work work = stripe(group, member);
        const Option& option =
            pinned_options_.emplace_back(pinned_option(work, step.plan, machine_));
        group.plans[member++] = &pinned_plans_.emplace_back(plan_of(work, option));
      });
    }
  }
  GroupOption& option = pinned_groups_.emplace_back(priced(group));
  add_steps(group, option);
  return option;
}

}  // namespace stridesim::compiler
