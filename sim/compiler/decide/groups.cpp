#include "compiler/decide/groups.hpp"

#include <fmt/core.h>

#include <bit>
#include <utility>

#include "compiler/decide/pins.hpp"
#include "compiler/steps/describe_conv.hpp"

namespace stridesim::compiler {
namespace {

using schedule::Home;

// This keeps the search short for a large picture.
constexpr int64_t kMostStripes = 2048;

// Stripes that are this much slower than thicker ones only get worse by thinning.
constexpr double kFarSlower = 1.06;

// The most that one step's slots may take, beside its weights.
constexpr int64_t kMostSlotBytes = 256 << 10;

}  // namespace

Groups::Draft Groups::draft(LayerSpan layers, int64_t stripes, const KeptTensors& kept) {
  const std::span<const Step* const> steps = spans_.steps_of(layers);
  const Rounds& rounds = spans_.rounds_of(layers, stripes);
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
    const std::size_t step = spans_.first_step(layers) + i;
    draft.placed_forms[i] = spans_.form(step);
    for (const Reach& reach : spans_.cut(step).reaches) {
      const bool is_on_chip = std::ranges::binary_search(draft.on_chip, reach.view.storage);
      draft.placed_forms[i] = mixed(draft.placed_forms[i], is_on_chip ? 1 : 0);
      if (!is_on_chip && (reach.writes || reach.varies)) draft.costs[i].streams = true;
    }
  }
  return draft;
}

void Groups::set_stripes(Draft& draft, int64_t stripes) {
  const Rounds& rounds = *(draft.rounds = &spans_.rounds_of(draft.layers, stripes));
  draft.ring_bytes = 0;
  for (std::size_t i = 0; i < draft.homes.size(); ++i) {
    if (const std::optional<Ring> ring = rounds.ring_of(i, draft.homes[i], draft.homes.size()))
      draft.ring_bytes += sram_aligned(ring->bytes());
  }
}

Work Groups::stripe(const Draft& draft, std::size_t member) {
  const std::size_t step = spans_.first_step(draft.layers) + member;
  const Work work = placed(spans_.steps_of(draft.layers)[member]->work, [&](StorageId id) {
    return Place{std::ranges::binary_search(draft.on_chip, id) ? isa::Space::sram
                                                               : isa::Space::memory};
  });
  return stripe_of(work, spans_.cut(step), draft.rounds->stripe_rows(member));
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
      plan_cache_.front(work, spans_.steps_of(draft.layers)[member]->fetch, budget_bytes)
          .contenders(budget_bytes);
  return known_.plans[key] = options.empty() ? StripePlan{} : plan_of(work, *options[0]);
}

// Every step has the same budget for its slots, which halves until they all fit.
bool Groups::choose_plans(Draft& draft, int64_t room_bytes) {
  const LayerSpan layers = draft.layers;
  room_bytes -= draft.ring_bytes;
  const int64_t slot_bytes = room_bytes - spans_.weights_bytes(layers);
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

GroupOption Groups::priced(Draft& draft) {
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
    const std::size_t step = spans_.first_step(draft.layers) + i;
    if (kind_of(spans_.steps_of(draft.layers)[i]->work) == schedule::StepKind::matmul)
      cost.weight_loads = as_real(spans_.cut(step).images);
    cost.expansion = plan.expansion;
  }
  option.cost = group_cost(draft.costs, option.bytes, machine_);
  return option;
}

void Groups::add_steps(const Draft& draft, GroupOption& option) const {
  option.steps.reserve(draft.plans.size());
  for (const Step* step : spans_.steps_of(draft.layers)) {
    const std::size_t i = option.steps.size();
    option.steps.push_back({kind_of(step->work), draft.homes[i], &draft.plans[i]->plan});
  }
}

// Thinner stripes overlap better and need less room, until their fixed costs tell.
std::optional<GroupOption> Groups::search(LayerSpan layers, const KeptTensors& kept,
                                          int64_t room_bytes) {
  const int64_t ring_room_bytes = room_bytes - spans_.weights_bytes(layers);
  if (ring_room_bytes <= 0) return std::nullopt;
  const int64_t rows = spans_.leading_rows(layers);
  auto each = static_cast<int64_t>(std::bit_floor<std::uint64_t>(rows / kFewestStripes));
  Draft group = draft(layers, ceil_div(rows, each), kept);
  // A row of scores is long, so each head needs as many stripes as a picture.
  const bool has_scores = spans_.steps_of(layers).front()->striping == Striping::matrices;
  const int64_t most_stripes = has_scores ? schedule::kStripeLimit : kMostStripes;
  std::optional<GroupOption> best;
  for (int64_t last_bytes = kLargest; each > 0 && ceil_div(rows, each) <= most_stripes; each /= 2) {
    set_stripes(group, ceil_div(rows, each));
    // The rings shrink by about as much again as they just did, and rounding may double that. With
    // only a few stripes, a ring may still be its whole tensor, which says nothing.
    if (last_bytes < kLargest &&
        group.ring_bytes - 2 * (last_bytes - group.ring_bytes) > ring_room_bytes &&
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
  std::list<Best>& known = known_.best[spans_.content_of(layers, kept)];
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
