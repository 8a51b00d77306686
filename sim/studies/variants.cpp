#include "studies/variants.hpp"

#include <fmt/core.h>

#include <set>
#include <utility>

#include "base/error.hpp"
#include "lowering/chain.hpp"

namespace stridesim::studies {
namespace {

bool may_slice(Lowering lowering, const isa::Hardware& hardware) {
  const lowering::Method* method = lowering::find_method(lowering);
  if (method == nullptr) return true;
  const Window window{.kernel = 2, .stride = 3};
  return method->rewrite &&
         (hardware.has_window_limits() || chain_of(*method, {window}, {}).axes[0].slices());
}

/// A layer's lowering is pinned for that lowering and for `auto`. A native layer is pinned for the
/// reference with the user's kind of engine, since the other fetches differently. Limits also
/// change the steps of layers that have no lowering, so nothing is then pinned for the references.
std::shared_ptr<const schedule::Pins> pins_for(const Target& variant, const Target& user) {
  if (!user.pins || variant.lowering == Lowering::automatic) return user.pins;
  if (variant.hardware.window_limits() != user.hardware.window_limits())
    return std::make_shared<schedule::Pins>(schedule::Pins{user.pins->origin});
  const bool is_other_engine =
      variant.lowering == Lowering::none &&
      variant.hardware.conv_large_stride != user.hardware.conv_large_stride;
  const std::optional<Lowering> own =
      is_other_engine ? std::nullopt : std::optional(variant.lowering);
  return std::make_shared<schedule::Pins>(
      schedule::Pins{user.pins->origin, without_other_lowerings(user.pins->schedule, own)});
}

/// None if it is refused.
std::optional<Built> built_again(const graph::Graph& source, Target target) {
  target.warn = nullptr;
  try {
    return build(source, target);
  } catch (const Error& refusal) {
    if (refusal.grounds().kind == RefusalKind::host) throw;
    return std::nullopt;
  }
}

/// Whether the smaller design can stand for the one described. `auto` must keep the very cycles of
/// `run`. A design that is faster beyond a tie would pass `auto`, and hide what a narrow unit
/// costs.
bool can_stand_in(int64_t cycles, int64_t described_cycles, Lowering lowering) {
  if (lowering == Lowering::automatic) return cycles == described_cycles;
  return as_real(cycles) * (1 + compiler::kTieShare) >= as_real(described_cycles);
}

}  // namespace

void check_pins(const graph::Graph& source, const Target& user, const std::vector<Plan>& plans) {
  if (!user.pins) return;
  compiler::require_pinned_layers(source,
                                  {user.hardware, user.lowering, user.precision, user.pins.get()});
  std::set<std::string> taken;
  for (const Plan& plan : plans) {
    for_each_layer(plan.target.pins->schedule,
                   [&](const schedule::Layer& layer) { taken.insert(layer.name); });
  }
  for_each_layer(user.pins->schedule, [&](const schedule::Layer& layer) {
    if (taken.contains(layer.name) || !user.warn) return;
    user.warn(fmt::format("{}: layer '{}' is not pinned, since no variant has its lowering",
                          user.pins->origin, layer.name));
  });
}

std::vector<Plan> plan_variants(const Target& target, const std::vector<Lowering>& lowerings) {
  std::vector<Plan> plans;
  const auto add = [&](std::string_view name, Lowering lowering, isa::LargeStride large_stride) {
    Target& variant = plans.emplace_back(Plan{std::string(name), target}).target;
    variant.lowering = lowering;
    variant.hardware.conv_large_stride = large_stride;
    if (lowering == Lowering::none) variant.hardware.remove_window_limits();
    if (!may_slice(lowering, target.hardware)) variant.hardware.slice_enabled = false;
    variant.pins = pins_for(variant, target);
    if (lowering != lowerings.back()) variant.warn = nullptr;  // Each warning is wanted once.
  };
  add("reference", Lowering::none, isa::LargeStride::dense);
  add("reference-skip", Lowering::none, isa::LargeStride::skip);
  for (const Lowering lowering : lowerings) {
    const bool may_stay_native = lowering == Lowering::automatic;
    add(name_of(lowering), lowering,
        may_stay_native ? target.hardware.conv_large_stride : isa::LargeStride::none);
  }
  return plans;
}

Needs shed_stride_logic(const graph::Graph& source, Target& target, Built& built) {
  if (target.lowering == Lowering::none) return {};
  isa::Hardware needed = target.hardware;
  std::optional<int64_t> described_cycles;
  const auto remove = [&](auto member, auto absent) -> std::optional<Removal> {
    Target smaller = target;
    smaller.hardware = needed;
    if (std::exchange(smaller.hardware.*member, absent) == absent) return std::nullopt;
    if (!described_cycles) described_cycles = timed_cycles(built, target);
    std::optional<Built> without = built_again(source, smaller);
    if (!without) return Removal{*described_cycles};
    const int64_t cycles = timed_cycles(*without, smaller);
    const Removal removal{*described_cycles, cycles};
    if (removal.is_needed()) return removal;
    needed = smaller.hardware;
    if (can_stand_in(cycles, *described_cycles, target.lowering)) {
      target = std::move(smaller);
      built = *std::move(without);
    }
    return removal;
  };
  return {.slice_unit = remove(&isa::Hardware::slice_enabled, false),
          .native_strides = remove(&isa::Hardware::conv_large_stride, isa::LargeStride::none)};
}

}  // namespace stridesim::studies
