#include "compiler/emit/tile_limit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/steps/describe_conv.hpp"
#include "compiler/steps/stream_tile.hpp"
#include "compiler/steps/wrapped_tiles.hpp"

namespace stridesim::compiler {
namespace {

// A tile that loads its operands takes about 10 µs to emit and simulate.
constexpr double kTilesAlwaysAllowed = 3'000'000;

// With this much SRAM only the accumulators make tiles tiny. Most then load nothing, and take 3 µs.
constexpr int64_t kAmpleSramBytes = int64_t{64} * 1024;
constexpr double kTilesAllowedWithAmpleSram = 5'000'000;

// The smallest real design that we know, nvdla-small, has twice this in a tile's results alone.
constexpr int64_t kLeastElementsPerTile = 64;

/// In reals, since a hopeless schedule's counts can overflow.
struct TileTally {
  double tiles = 0;
  double elements = 0;  ///< Those that each step reads and writes, once.

  void add(const Work& work, const schedule::Plan& plan) {
    if (const auto* conv = std::get_if<ConvWork>(&work)) {
      const auto& conv_plan = std::get<ConvPlan>(plan);
      return add_conv(with_fetch(conv->problem, conv_plan.fetch), conv_plan);
    }
    for (const StreamTiling& tiling :
         tilings_of(work, std::get<schedule::StreamPlan>(plan).buffer_bytes)) {
      tiles += as_real(tiling.output_tiles()) * as_real(tiling.tap_tiles());
    }
    for_each_view(work, [&](const View& view) { elements += as_real(element_count(view.shape)); });
  }

  /// The outputs that a lowering computes and drops count too.
  void add_conv(const ConvProblem& problem, const ConvPlan& plan) {
    tiles += as_real(conv_instructions(problem, plan));
    elements += as_real(element_count(problem.input.shape)) +
                as_real(problem.groups * problem.filters) *
                    as_real(problem.pixels() + problem.channels * problem.taps());
  }
};

TileTally tally_tiles(const Outline& outline, const schedule::Schedule& schedule) {
  TileTally tally;
  std::vector<bool> is_on_chip(outline.storages.size());
  const auto place_of = [&](StorageId id) {
    return Place{is_on_chip[id] ? isa::Space::sram : isa::Space::memory};
  };
  auto layer = outline.layers.begin();
  for_each_layer(schedule, [&](const schedule::Layer& scheduled) {
    layer = std::ranges::find(layer, outline.layers.end(), scheduled.name, &OutlineLayer::name);
    ensure(layer != outline.layers.end(), "a schedule is for another network");
    auto decided = scheduled.steps.begin();
    for (const Step& step : layer->steps) {
      ensure(decided != scheduled.steps.end(), "a schedule lacks a step");
      is_on_chip[step.result] = decided->result != schedule::Home::memory;
      tally.add(placed(step.work, place_of), (decided++)->plan);
    }
  });
  return tally;
}

}  // namespace

int64_t conv_instructions(const ConvProblem& problem, const ConvPlan& plan) {
  const ConvTile whole =
      band_tile(problem, wraps(plan, problem) ? PerPixelAxis<int64_t>{1, 1, 1, problem.pixels()}
                                              : problem.outputs);
  const auto sizes = [](const ConvTile& part) {
    Shape all{part.columns.groups, part.columns.filters, part.reduction.channels};
    all.insert(all.end(), part.pixels.begin(), part.pixels.end());
    all.insert(all.end(), part.reduction.taps.begin(), part.reduction.taps.end());
    return all;
  };
  return tile_count(sizes(whole), sizes(plan.tile));
}

void require_tiles_within_limit(const Outline& outline, const schedule::Schedule& schedule,
                                const isa::Hardware& hardware) {
  const TileTally tally = tally_tiles(outline, schedule);
  const double allowed =
      hardware.sram_bytes < kAmpleSramBytes ? kTilesAlwaysAllowed : kTilesAllowedWithAmpleSram;
  const double limit = std::max(allowed, tally.elements / kLeastElementsPerTile);
  if (tally.tiles <= limit) return;
  const bool has_few_sums =
      hardware.conv_accumulator_bytes <= kLeastElementsPerTile * bytes_of(ElementType::fp32);
  const std::string key = has_few_sums ? "conv.accumulator_bytes" : "sram.bytes";
  throw Misfit("",
               fmt::format("its tiles are so small that it needs {:.0f} of them, and the limit for "
                           "a network of its size is {:.0f}; raise {}, which is {}, or enlarge any "
                           "tiles that are pinned",
                           tally.tiles, limit, key,
                           has_few_sums ? hardware.conv_accumulator_bytes : hardware.sram_bytes),
               Grounds::hardware(key));
}

}  // namespace stridesim::compiler
