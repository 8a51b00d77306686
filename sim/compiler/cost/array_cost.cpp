#include "compiler/cost/array_cost.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "compiler/steps/conv_parts.hpp"
#include "isa/cost/cost.hpp"

namespace stridesim::compiler {
namespace {

/// The instruction for one full tile, as far as its time depends on it.
isa::Conv full_tile(const ConvProblem& problem, const ConvTile& tile,
                    const isa::Hardware& hardware) {
  isa::Conv conv{.input_type = problem.input.type,
                 .weight_type = problem.weight_type,
                 .batch = tile.pixels[0],
                 .groups = tile.columns.groups,
                 .channels = tile.reduction.channels,
                 .filters = tile.columns.filters,
                 .sparsity = problem.sparsity};
  for (std::size_t axis = 1; axis < kPixelAxes; ++axis) {
    const Window& window = problem.windows[axis];
    isa::ConvAxis& along = conv.axes[axis - 1];
    along = {.outputs = tile.pixels[axis], .kernel = tile.reduction.taps[axis]};
    const bool stride_matters =
        window.dilation > 1 || problem.parts[axis] || hardware.streams_lines();
    if (!stride_matters) continue;
    const bool is_sliced = sliced_axes(problem, tile, hardware)[axis];
    along.stride = is_sliced ? along.kernel : window.stride;
    along.dilation = is_sliced ? 1 : window.dilation;
  }
  return conv;
}

ArrayCost instruction_cost(const isa::Conv& conv, const Machine& machine) {
  const isa::Demand demand = isa::demand(conv, machine.hardware);
  const double words = as_real(demand.sram_words);
  return {std::max(as_real(demand.cycles), words / as_real(machine.hardware.sram_banks)), words,
          words * machine.word_pj +
              as_real(demand.line_buffer_bytes) * machine.prices.line_buffer_pj_per_byte};
}

/// Sums over the instructions of a tile whose kernel is in parts, taking each size of part once.
/// The axes before `axis` are cut already.
ArrayCost cost_of_parts(const ConvProblem& problem, isa::Conv conv, std::size_t axis, bool is_cut,
                        const Machine& machine) {
  ArrayCost sum;
  if (axis == kPixelAxes) {
    const int64_t block = is_cut ? machine.hardware.conv_rows : conv.channels;
    const int64_t channels = std::exchange(conv.channels, block);
    if (channels >= block) sum.add(instruction_cost(conv, machine), channels / block);
    conv.channels = channels % block;
    if (conv.channels > 0) sum.add(instruction_cost(conv, machine), 1);
    return sum;
  }
  const std::optional<TapParts>& parts = problem.parts[axis];
  if (!parts) return cost_of_parts(problem, conv, axis + 1, is_cut, machine);
  const isa::ConvAxis whole = conv.axes[axis - 1];
  std::map<int64_t, int64_t> sizes;
  for (const TapPart& part : parts->of(whole.kernel)) ++sizes[part.count];
  for (const auto& [taps, count] : sizes) {
    conv.axes[axis - 1] = part_axis(whole, *parts, taps);
    sum.add(cost_of_parts(problem, conv, axis + 1, is_cut || taps < whole.kernel, machine), count);
  }
  return sum;
}

/// One size of a conv instruction, and the total that its tiles cover.
struct Extent {
  int64_t* size = nullptr;
  int64_t total = 0;
  int64_t* lead = nullptr;
  int64_t later_lead = 0;  ///< That of each tile after the first.
};

/// Sums over every combination of first, full and last tiles. The extents point into `conv`.
ArrayCost cost_of_tiles(const ConvProblem& problem, const isa::Conv& conv,
                        std::span<const Extent> extents, const Machine& machine) {
  while (!extents.empty() && *extents.front().size == extents.front().total) {
    extents = extents.subspan(1);
  }
  if (extents.empty()) {
    return problem.has_parts() ? cost_of_parts(problem, conv, 1, /*is_cut=*/false, machine)
                               : instruction_cost(conv, machine);
  }
  const Extent& extent = extents.front();
  ArrayCost sum;
  const auto add = [&](int64_t tiles, int64_t size) {
    if (tiles == 0 || size == 0) return;
    *extent.size = size;
    sum.add(cost_of_tiles(problem, conv, extents.subspan(1), machine), tiles);
  };
  const int64_t full = *extent.size;
  const int64_t apart = extent.later_lead != 0 && full < extent.total ? 1 : 0;
  add(apart, full);
  const int64_t first_lead = apart > 0 ? std::exchange(*extent.lead, extent.later_lead) : 0;
  add(extent.total / full - apart, full);
  add(1, extent.total % full);
  if (apart > 0) *extent.lead = first_lead;
  *extent.size = full;
  return sum;
}

}  // namespace

ArrayCost array_cost(const ConvProblem& problem, const ConvTile& tile, const Machine& machine) {
  const isa::Hardware& hardware = machine.hardware;
  isa::Conv conv = full_tile(problem, tile, hardware);
  auto& [depth, height, width] = conv.axes;
  // A stripe goes on from the one before it, though other layers have used the line buffers since.
  if (problem.keeps_weights)
    height.lead = lead_along(problem, tile, kHeightAxis, /*follows=*/false, hardware);
  const auto along = [&](isa::ConvAxis& field, std::size_t axis) {
    Extent extent{&field.outputs, problem.outputs[axis], &field.lead};
    if (!hardware.streams_lines()) return extent;
    // With several tiles of filters, it depends on the order of the loops, so it is not counted on.
    const bool follows = tile.columns.filters == problem.filters && tiles_one_strip(problem, tile);
    extent.later_lead = lead_along(problem, tile, axis, follows, hardware);
    return extent;
  };
  const std::array<Extent, 10> extents{{{&conv.batch, problem.outputs[0]},
                                        {&depth.outputs, problem.outputs[1]},
                                        along(height, kHeightAxis),
                                        along(width, kWidthAxis),
                                        {&depth.kernel, problem.windows[1].kernel},
                                        {&height.kernel, problem.windows[2].kernel},
                                        {&width.kernel, problem.windows[3].kernel},
                                        {&conv.groups, problem.groups},
                                        {&conv.channels, problem.channels},
                                        {&conv.filters, problem.filters}}};
  return cost_of_tiles(problem, conv, extents, machine);
}

double least_engine_cycles(const ConvProblem& problem, const isa::Hardware& hardware) {
  const isa::Conv whole = full_tile(problem, band_tile(problem, problem.outputs), hardware);
  return static_cast<double>(isa::least_cycles(whole, hardware));
}

double arithmetic_pj(const ConvProblem& problem, const Machine& machine) {
  const isa::Hardware& hardware = machine.hardware;
  const isa::Conv whole = full_tile(problem, band_tile(problem, problem.outputs), hardware);
  return as_real(isa::executed_macs(whole, hardware)) *
             isa::clocked_mac_pj(whole.input_type, hardware) +
         as_real(isa::accumulator_accesses(whole, hardware) * bytes_of(ElementType::fp32)) *
             machine.prices.accumulator_pj_per_byte;
}

}  // namespace stridesim::compiler
