#include "compiler/decide/pins.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "base/suggestion.hpp"
#include "base/text.hpp"
#include "compiler/cost/conv_loops.hpp"
#include "compiler/cost/stream_cost.hpp"
#include "compiler/decide/tile_sizes.hpp"
#include "compiler/steps/conv_parts.hpp"
#include "compiler/steps/describe_conv.hpp"
#include "compiler/steps/wrapped_tiles.hpp"

namespace stridesim::compiler {
namespace {

void require_within(std::string_view what, int64_t size, int64_t whole) {
  if (size > whole)
    throw Error("", fmt::format("{} is {}, but there are only {}", what, size, whole));
}

void require_within(std::string_view what, const PerPixelAxis<int64_t>& sizes,
                    const PerPixelAxis<int64_t>& whole) {
  if (std::ranges::equal(sizes, whole, std::less_equal{})) return;
  throw Error("", fmt::format("{} is [{}], but there are only [{}]", what, joined(sizes, ", "),
                              joined(whole, ", ")));
}

/// Weights are stored in blocks of channels.
void check_channels(int64_t channels, int64_t all, int64_t rows) {
  if (channels == all || channels % rows == 0) return;
  throw Error("", fmt::format("channels is {}; it must be all {} or a multiple of conv.rows, {}",
                              channels, all, rows));
}

void check_tile(const ConvProblem& problem, const ConvPlan& plan, const isa::Hardware& hardware) {
  const ConvTile& tile = plan.tile;
  ConvProblem part = tiled_part(problem, plan.band);
  if (wraps(plan, part) && may_wrap(part, hardware) && product(tile.reduction.taps) == part.taps())
    part = in_one_row(std::move(part));
  const ConvTile whole = band_tile(part, part.outputs);
  require_within("pixels", tile.pixels, whole.pixels);
  require_within("groups", tile.columns.groups, problem.groups);
  require_within("filters", tile.columns.filters, problem.filters);
  require_within("channels", tile.reduction.channels, problem.channels);
  require_within("taps", tile.reduction.taps, whole.reduction.taps);
  if (tile.columns.groups > 1 &&
      (tile.columns.filters < problem.filters || tile.reduction.channels < problem.channels)) {
    throw Error("", "a tile of several groups must have all the filters and channels of each");
  }
  check_channels(tile.reduction.channels, problem.channels, hardware.conv_rows);
  if (!suits_limits(problem, tile.reduction, hardware))
    throw Error("",
                "those taps do not suit the engine's limits; give the tile all the taps, or one");
  if (tile.columns.groups > 1 && problem.is_stack)
    throw Error("", "a matmul takes one group a tile; make its kind conv to take several");
  if (tile.columns.groups > 1 && !may_join_groups(problem, hardware))
    throw Error("",
                "a kernel in parts takes one group a tile, if that has over conv.rows channels");

  const auto require_room = [&](int64_t slots, int64_t room_bytes) {
    const int64_t sums_bytes = saturating_mul(sums_tile_bytes(tile), slots);
    if (sums_bytes <= room_bytes) return;
    throw Error(
        "",
        fmt::format("its sums need {} bytes of accumulators, but conv.accumulator_bytes is {}",
                    sums_bytes, hardware.conv_accumulator_bytes),
        Grounds::hardware("conv.accumulator_bytes"));
  };
  require_room(plan.slots.sums, hardware.sums_bytes());
  require_room(1, hardware.conv_accumulator_bytes);
}

void check_band(const ConvProblem& problem, const ConvPlan& plan, const isa::Hardware& hardware) {
  if (plan.band && !hardware.conv_wait_for_input) {
    throw Error("", "it has a band, which only an engine with conv.wait_for_input takes");
  }
  if (plan.band) return require_within("band", *plan.band, problem.outputs);
  if (hardware.conv_wait_for_input && largest_band(problem, hardware.sram_bytes, hardware)) {
    throw Error("", "it has no band, which an engine with conv.wait_for_input needs");
  }
}

/// Slots for an operand that is absent or used in place take no room, and so are dropped.
void fit_slots(schedule::Slots& slots, const TileCost& tiles) {
  const auto fit = [](std::string_view name, int64_t& count, bool needed) {
    if (needed && count == 0) {
      throw Error("", fmt::format("its tiles of {0} need a slot; add `{0}: 2` to its slots", name));
    }
    if (!needed) count = 0;
  };
  fit("weights", slots.weights, true);
  fit("sums", slots.sums, true);
  fit("lists", slots.lists, tiles.lists.bytes > 0);
  fit("input", slots.input, tiles.input.bytes > 0);
  fit("residual", slots.residual, tiles.residual.bytes > 0);
  fit("output", slots.output, tiles.output.bytes > 0);
}

void require_held_weights(const ConvPlan& plan, const ConvPlan& holding) {
  const schedule::Slots& slots = holding.slots;
  if (plan.slots.weights == slots.weights && (slots.lists == 0 || plan.slots.lists == slots.lists))
    return;
  throw Error("", fmt::format("a group keeps all its weights on chip, so its slots must have "
                              "`weights: {}` and `lists: {}`",
                              slots.weights, slots.lists));
}

Option pinned_conv(const ConvProblem& unfetched, ConvPlan plan, const Machine& machine) {
  // A `dense` engine has one way to fetch, and that is it.
  if (unfetched.sampling == Sampling::dense && plan.fetch == schedule::Fetch::all)
    plan.fetch = schedule::Fetch::taps;
  if (std::ranges::count(fetches_of(unfetched), plan.fetch) == 0) {
    throw Error("",
                fmt::format("fetch is {}, which takes conv.large_stride=skip, the lowering none, "
                            "and pixels to skip along those axes",
                            name_of(plan.fetch)));
  }
  const ConvProblem problem = with_fetch(unfetched, plan.fetch);
  check_band(problem, plan, machine.hardware);
  check_tile(problem, plan, machine.hardware);
  const TileCost tiles = tile_cost(problem, plan, machine);
  if (problem.keeps_weights) require_held_weights(plan, holding_weights(problem, plan));
  fit_slots(plan.slots, tiles);
  const int64_t bytes = buffer_bytes(tiles, plan.slots);
  if (bytes > machine.hardware.sram_bytes && !problem.keeps_weights) return {plan, bytes};
  return {plan, bytes, conv_step_cost(tiles, plan.outer, plan.slots, machine)};
}

std::string kinds_text(const std::vector<schedule::StepKind>& kinds) {
  std::vector<std::string_view> names;
  names.reserve(kinds.size());
  for (const schedule::StepKind kind : kinds) names.push_back(name_of(kind));
  constexpr std::size_t kMostShown = 12;
  if (names.size() <= kMostShown) return joined(names, ", ");
  return fmt::format("{}, and {} more", joined(std::span(names).first(kMostShown), ", "),
                     names.size() - kMostShown);
}

}  // namespace

Pinned::Pinned(const schedule::Pins& pins, const graph::Graph& graph) : origin_(pins.origin) {
  if (pins.schedule.groups.empty()) return;
  const std::vector<std::string> names = layer_names(graph);
  std::unordered_map<std::string_view, int64_t> sources;
  for (const graph::Node& node : graph.nodes) sources[names[node.source]] = node.source;
  for_each_layer(pins.schedule, [&](const schedule::Layer& layer) {
    if (const auto found = sources.find(layer.name); found != sources.end()) {
      layers_[found->second] = &layer;
      return;
    }
    const std::vector<std::string_view> known(names.begin(), names.end());
    const std::string reason =
        std::ranges::count(known, layer.name) > 0
            ? "this node is folded away or into another layer, so it has no schedule"
            : fmt::format("{} has no layer of that name{}", graph.origin,
                          suggestion(layer.name, known));
    throw Error(fmt::format("{}: layer '{}'", origin_, layer.name), reason);
  });
  for (const schedule::Group& group : pins.schedule.groups) {
    for (const schedule::Layer& layer : group.layers) {
      if (group.stripes > 1) groups_[sources.at(layer.name)] = &group;
    }
  }
}

const schedule::Layer* Pinned::layer(int64_t source) const {
  const auto found = layers_.find(source);
  return found == layers_.end() ? nullptr : found->second;
}

const schedule::Group* Pinned::group(int64_t source) const {
  const auto found = groups_.find(source);
  return found == groups_.end() ? nullptr : found->second;
}

std::set<int64_t> Pinned::with_conv_steps() const {
  std::set<int64_t> sources;
  for (const auto& [source, layer] : layers_) {
    const auto count = [&steps = layer->steps](schedule::StepKind kind) {
      return std::ranges::count(steps, kind, &schedule::Step::kind);
    };
    if (count(schedule::StepKind::conv) > 0 && count(schedule::StepKind::matmul) == 0)
      sources.insert(source);
  }
  return sources;
}

void Pinned::refuse(int64_t source, const Error& reason) const {
  throw Misfit(fmt::format("{}: layer '{}'", origin_, layers_.at(source)->name), reason);
}

std::optional<Error> steps_differ(const std::vector<schedule::Step>& steps,
                                  const OutlineLayer& layer) {
  std::vector<schedule::StepKind> pinned(steps.size());
  std::vector<schedule::StepKind> needed(layer.steps.size());
  std::ranges::transform(steps, pinned.begin(), &schedule::Step::kind);
  std::ranges::transform(layer.steps, needed.begin(),
                         [](const Step& step) { return kind_of(step.work); });
  if (pinned == needed) return std::nullopt;
  if (needed.empty()) return Error("", "it only gives its input another shape, so it has no steps");
  return Error("", fmt::format("its steps are [{}], but the layer has [{}]", kinds_text(pinned),
                               kinds_text(needed)));
}

bool runs_groups(const isa::Hardware& hardware) {
  return hardware.sram_keeps_tensors && hardware.sram_keeps_tiles && !hardware.conv_wait_for_input;
}

std::size_t last_of_pinned_group(const schedule::Group& pin, const Outline& outline,
                                 std::size_t first, const isa::Hardware& hardware) {
  if (!runs_groups(hardware))
    throw Error(
        "",
        "it runs in stripes, which takes sram.keeps_tensors=true, sram.keeps_tiles=true and "
        "conv.wait_for_input=false");
  auto layer = outline.layers.begin() + static_cast<std::ptrdiff_t>(first);
  for (const schedule::Layer& pinned : pin.layers) {
    layer = std::find_if(layer, outline.layers.end(),
                         [](const OutlineLayer& each) { return !each.steps.empty(); });
    if (layer == outline.layers.end() || layer->name != pinned.name) {
      throw Error("", fmt::format("the layers of a group must follow one another, but '{}' does "
                                  "not come next; pin all of a group, or none of it",
                                  pinned.name));
    }
    if (const std::optional<Error> reason = steps_differ(pinned.steps, *layer))
      throw Error(fmt::format("in its group, layer '{}'", pinned.name), *reason);
    const std::size_t prologue = &pinned == &pin.layers.front() ? layer->prologue : 0;
    const std::size_t epilogue = &pinned == &pin.layers.back() ? layer->epilogue : 0;
    for (std::size_t i = prologue; i + epilogue < pinned.steps.size(); ++i) {
      if (pinned.steps[i].split.cores > 1)
        throw Error("", fmt::format("a group runs on one core, but '{}' has `cores`", pinned.name));
    }
    ++layer;
  }
  return layer - outline.layers.begin() - 1;
}

KeptTensors with_pinned_results(const schedule::Group& pin, std::size_t prologue,
                                std::span<const Step* const> steps, KeptTensors kept,
                                const Outline& outline, const isa::Hardware& hardware) {
  std::vector<schedule::Home> homes;
  for (const schedule::Layer& layer : pin.layers) {
    for (const schedule::Step& pinned : layer.steps) homes.push_back(pinned.result);
  }
  auto home = homes.begin() + static_cast<std::ptrdiff_t>(prologue);
  for (const Step* step : steps) {
    if (*home++ != schedule::Home::sram) continue;
    require_home(schedule::Home::sram, *step, kept, outline, hardware);
    kept.add(*step, schedule::Home::sram, outline.storages);
  }
  return kept;
}

void require_home(schedule::Home home, const Step& step, const KeptTensors& kept,
                  const Outline& outline, const isa::Hardware& hardware) {
  if (home == schedule::Home::stripes)
    throw Error("", "its result is stripes, but it is in no group");
  if (home != schedule::Home::memory && !outline.storages[step.result].may_keep) {
    throw Error("", hardware.sram_keeps_tensors
                        ? "its result is an output of the network, so it must go to memory"
                        : "its result must go to memory, since sram.keeps_tensors is false");
  }
  if (step.continues && kept.holds(step.result) != (home == schedule::Home::sram)) {
    throw Error("", fmt::format("its result is part of a tensor that an earlier step put in {}",
                                kept.holds(step.result) ? "sram" : "memory"));
  }
  if (home == schedule::Home::residual && !kept.holds(step.may_overwrite)) {
    throw Error("",
                "its result cannot replace a residual, since it adds none that is in SRAM and "
                "that nothing reads afterwards");
  }
}

const char* split_refusal(const Step& step, schedule::CoreSplit split, const KeptTensors& kept,
                          AllShares& shares) {
  const bool by_filters = split.by == schedule::SplitBy::filters;
  if (split.cores > 1 && shares.of(split.cores).parts(step, split.by) == 1)
    return by_filters ? "it has no filters for a second core" : "it cannot be split by rows";
  if (kept.suits(step, by_filters ? 0 : split.cores)) return nullptr;
  return by_filters ? "it is split by filters, so its tensors must lie in memory"
                    : "a tensor that it uses lies in the SRAM of other cores than its own";
}

bool may_keep_under(const Step& step, schedule::CoreSplit split, AllShares& shares) {
  return split.cores == 1 || (split.by == schedule::SplitBy::rows &&
                              shares.of(split.cores).spread(step.result) != nullptr);
}

void require_split(const schedule::Step& pin, const Step& step, const KeptTensors& kept,
                   AllShares& shares, const isa::Hardware& hardware) {
  if (pin.split.cores > hardware.system_cores) {
    throw Error("",
                fmt::format("it takes {} cores, but system.cores is {}", pin.split.cores,
                            hardware.system_cores),
                Grounds::hardware("system.cores"));
  }
  if (const char* reason = split_refusal(step, pin.split, kept, shares)) throw Error("", reason);
  const bool overwrites = pin.result == schedule::Home::residual && pin.split.cores > 1;
  if (pin.result == schedule::Home::memory ||
      (may_keep_under(step, pin.split, shares) && !overwrites))
    return;
  throw Error("",
              "on several cores, its result can be `sram` only if all the steps that use it are "
              "split by rows; make it `memory`");
}

Option pinned_option(const Work& work, const schedule::Plan& plan, const Machine& machine) {
  if (const auto* conv = std::get_if<ConvWork>(&work)) {
    return pinned_conv(conv->problem, std::get<ConvPlan>(plan), machine);
  }
  const auto& stream = std::get<schedule::StreamPlan>(plan);
  const StreamCost cost = stream_cost(work, stream, machine);
  if (cost.buffer_bytes > stream.buffer_bytes) {
    throw Error("", fmt::format("buffer_bytes is {}, but its smallest tiles need {}",
                                stream.buffer_bytes, cost.buffer_bytes));
  }
  return {plan, cost.buffer_bytes, cost.step};
}

}  // namespace stridesim::compiler
