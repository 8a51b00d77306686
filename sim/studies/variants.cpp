#include "studies/variants.hpp"

#include <fmt/core.h>

#include <set>
#include <utility>

#include "base/error.hpp"

namespace stridesim::studies {
namespace {

bool may_slice(Lowering lowering) {
  const lowering::Method* method = lowering::find_method(lowering);
  if (method == nullptr) return true;
  return method->rewrite != nullptr && method->rewrite({.kernel = 2, .stride = 3}).slices();
}

/// A layer's lowering is pinned for that lowering and for `auto`. A native layer is pinned for the
/// reference with the user's kind of engine, since the other fetches differently.
std::shared_ptr<const schedule::Pins> pins_for(const Target& variant, const Target& user) {
  if (!user.pins || variant.lowering == Lowering::automatic) return user.pins;
  const bool is_other_engine =
      variant.lowering == Lowering::none &&
      variant.hardware.conv_large_stride != user.hardware.conv_large_stride;
  const std::optional<Lowering> own =
      is_other_engine ? std::nullopt : std::optional(variant.lowering);
  return std::make_shared<schedule::Pins>(
      schedule::Pins{user.pins->origin, without_other_lowerings(user.pins->schedule, own)});
}

/// Whether `smaller` hardware can run the very program, and the logic that it lacks did not steer
/// the schedule either, as a slow slice unit does by being avoided.
bool compiles_alike(const graph::Graph& source, Target target, const isa::Hardware& smaller,
                    const Built& compiled) {
  target.warn = nullptr;
  target.with_trials = false;
  try {
    const schedule::Schedule first_choice =
        compiled.timing ? build(source, target).decision.schedule : compiled.decision.schedule;
    target.hardware = smaller;
    Built without = build(source, target);
    if (without.decision.schedule != first_choice) return false;
    if (compiled.timing) {
      target.pins =
          std::make_shared<schedule::Pins>(schedule::Pins{"", compiled.decision.schedule});
      without = build(source, target);
    }
    return without.program.instructions == compiled.program.instructions;
  } catch (const Error&) {
    return false;
  }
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
    if (!may_slice(lowering)) variant.hardware.slice_enabled = false;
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

void drop_idle_logic(const graph::Graph& source, const Target& target, const Built& compiled,
                     runner::Result& result) {
  const auto try_without = [&](auto member, auto absent) {
    isa::Hardware smaller = result.hardware;
    if (std::exchange(smaller.*member, absent) == absent) return;
    if (compiles_alike(source, target, smaller, compiled)) result.hardware = smaller;
  };
  if (result.total.slice_busy_cycles == 0) try_without(&isa::Hardware::slice_enabled, false);
  if (target.lowering == Lowering::automatic && result.total.skip_busy_cycles == 0) {
    try_without(&isa::Hardware::conv_large_stride, isa::LargeStride::none);
  }
}

}  // namespace stridesim::studies
