#include "report/schedule_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/error.hpp"
#include "base/text.hpp"
#include "report/layout.hpp"

namespace stridesim::report {
namespace {

constexpr int64_t kScheduledNameWidth = 22;

constexpr std::string_view kScheduleLegend =
    R"(Tile    The work of one conv instruction: output pixels (height×width, after any batch and depth)
        × filters × input channels. Taps are the kernel positions that it covers, if more than one.
        Other steps take the largest tiles that fit their buffers.
Outer   Whether the outer loop goes over tiles of pixels or of filters.
Slots   How many tiles are on chip at once: weights/input/residual/output/lists/sums. Lists are bias,
        scales and zero points. An operand that is absent, or is used where it lies, has 0.
Result  Where the step's tensor lies: memory, sram, residual (in SRAM, over the residual it adds), or
        stripes (in a rolling buffer: the layers of a group take turns, a few rows each).
SRAM    The step's buffers and the tensors on chip meanwhile. The total is the peak.
Cycles  The compiler's estimate, from the end of the step before. A run gives the simulated figure.
)";

/// "7×56". Batch and depth show only if they matter.
std::string pixel_sizes(const schedule::PerPixelAxis<int64_t>& sizes) {
  std::span<const int64_t> shown = sizes;
  while (shown.size() > 2 && shown.front() == 1) shown = shown.subspan(1);
  return joined(shown, "×");
}

struct PlanCells {
  std::string tile;
  std::string outer;
  std::string slots;

  /// What few plans have goes under the tile, where it does not widen every row.
  std::vector<std::string> notes;
};

std::string tile_cell(const schedule::ConvTile& tile) {
  const std::string sizes = fmt::format("{} × {} × {}", pixel_sizes(tile.pixels),
                                        tile.columns.filters, tile.reduction.channels);
  if (tile.reduction.taps == schedule::ReductionTile{}.taps) return sizes;
  return fmt::format("{}, {} taps", sizes, pixel_sizes(tile.reduction.taps));
}

std::vector<std::string> tile_notes(const schedule::ConvPlan& plan) {
  std::vector<std::string> notes;
  if (plan.tile.columns.groups != 1) {
    notes.push_back("in each of " + counted(plan.tile.columns.groups, "group"));
  }
  if (plan.band) notes.push_back("in bands of " + pixel_sizes(*plan.band));
  if (plan.fetch == schedule::Fetch::rows) notes.emplace_back("fetches whole rows");
  if (plan.fetch == schedule::Fetch::all) notes.emplace_back("fetches all pixels");
  return notes;
}

PlanCells plan_cells(const schedule::ConvPlan& plan) {
  const schedule::Slots& slots = plan.slots;
  return {.tile = tile_cell(plan.tile),
          .outer = std::string(name_of(plan.outer)),
          .slots = fmt::format("{}/{}/{}/{}/{}/{}", slots.weights, slots.input, slots.residual,
                               slots.output, slots.lists, slots.sums),
          .notes = tile_notes(plan)};
}

PlanCells plan_cells(const schedule::StreamPlan& plan) {
  PlanCells cells;
  cells.tile = "buffers of " + capacity_text(plan.buffer_bytes);
  return cells;
}

/// Only a layer's first step shows its name and lowering.
void add_layer_rows(Table& table, const schedule::Layer& layer,
                    std::span<const schedule::Forecast> forecasts) {
  std::string name = layer.name;
  std::string lowering(layer.lowering ? name_of(*layer.lowering) : "");
  if (layer.steps.empty()) table.add({name, lowering});
  for (std::size_t i = 0; i < layer.steps.size(); ++i) {
    const schedule::Step& step = layer.steps[i];
    const PlanCells cells =
        std::visit([](const auto& plan) { return plan_cells(plan); }, step.plan);
    table.add({name, lowering, std::string(name_of(step.kind)), cells.tile, cells.outer,
               cells.slots, std::string(name_of(step.result)),
               capacity_text(forecasts[i].sram_bytes), grouped(forecasts[i].cycles)});
    for (const std::string& note : cells.notes) table.add({"", "", "", "  " + note});
    if (step.split.cores > 1) {
      table.add({"", "", "",
                 fmt::format("  on {} cores, by {}", step.split.cores, name_of(step.split.by))});
    }
    name.clear();
    lowering.clear();
  }
}

void add_total_row(Table& table, std::span<const schedule::Forecast> forecasts) {
  int64_t cycles = 0;
  int64_t peak_bytes = 0;
  for (const schedule::Forecast& forecast : forecasts) {
    cycles += forecast.cycles;
    peak_bytes = std::max(peak_bytes, forecast.sram_bytes);
  }
  table.add({"Total", "", "", "", "", "", "", capacity_text(peak_bytes), grouped(cycles)});
}

}  // namespace

std::string schedule_table(const schedule::Decision& decision) {
  Table table(7);
  table.add({"Layer", "Lowering", "Step", "Tile", "Outer", "Slots", "Result", "SRAM", "Cycles"});
  std::span<const schedule::Forecast> left = decision.forecasts;
  for (const schedule::Group& group : decision.schedule.groups) {
    const bool is_striped = group.stripes > 1;
    if (is_striped)
      table.add({fmt::format("Group of {} in {} stripes:",
                             counted(std::ssize(group.layers), "layer"), group.stripes)});
    for (const schedule::Layer& layer : group.layers) {
      ensure(layer.steps.size() <= left.size(), "a step has no forecast");
      add_layer_rows(table, layer, left.first(layer.steps.size()));
      left = left.subspan(layer.steps.size());
    }
  }
  ensure(left.empty(), "a forecast has no step");
  add_total_row(table, decision.forecasts);
  table.fit_names(kScheduledNameWidth);
  return fmt::format("{}\n{}", table.text(), kScheduleLegend);
}

}  // namespace stridesim::report
