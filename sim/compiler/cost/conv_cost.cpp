#include "compiler/cost/conv_cost.hpp"

#include <algorithm>
#include <span>

#include "isa/cost/cost.hpp"

namespace stridesim::compiler {
namespace {

double ratio(int64_t a, int64_t b) { return static_cast<double>(a) / static_cast<double>(b); }

double pieces(int64_t total, int64_t tile) {
  return tile >= total ? 1 : static_cast<double>(ceil_div(total, tile));
}

/// The mean size of the pieces, as a share of a whole one.
double mean_share(int64_t total, int64_t tile) { return ratio(total, tile) / pieces(total, tile); }

double column_share(const ConvProblem& problem, const ColumnTile& columns) {
  return mean_share(problem.groups, columns.groups) * mean_share(problem.filters, columns.filters);
}

/// The mean number of positions that the tiles along an axis fetch from the tensor itself.
double mean_extent(const ConvProblem& problem, const ConvTile& tile, std::size_t axis) {
  const Window& window = problem.windows[axis];
  const double tiles = pieces(problem.outputs[axis], tile.pixels[axis]);
  const double tap_tiles = pieces(window.kernel, tile.reduction.taps[axis]);
  const double steps = (static_cast<double>(problem.outputs[axis]) / tiles - 1) * static_cast<double>(window.stride);
  double last_window = (static_cast<double>(window.kernel) / tap_tiles - 1) * static_cast<double>(window.dilation) + 1;
  if (problem.sampling == Sampling::dense && tiles > 1) {  // It reads on to the next tile.
    last_window = static_cast<double>(std::max(window.stride, window.extent())) / tap_tiles;
  }
  const int64_t beyond = window.span(problem.outputs[axis]) - window.pad_before - problem.input.shape[axis];
  const auto padding = static_cast<double>(window.pad_before + std::max<int64_t>(beyond, 0));
  return std::max(1.0, steps + last_window - padding / tiles);
}

OperandCost fetch_cost(const ConvProblem& problem, const ConvTile& tile,
                       const PerPixelAxis<bool>& sliced, int64_t bytes, const Machine& machine) {
  const View& input = problem.input;
  const int64_t channels = tile.columns.groups * tile.reduction.channels;
  TransferEstimate traffic(bytes_of(input.type));
  traffic.begin_channels(input, channels);
  double share = mean_share(problem.groups, tile.columns.groups) *
                 mean_share(problem.channels, tile.reduction.channels);
  double fetched_share = 1;
  for (std::size_t axis = kPixelAxes; axis-- > 0;) {
    const Window& window = problem.windows[axis];
    if (problem.outputs[axis] == 1 && window.kernel == 1) continue;
    const AxisRead read =
        window_tile(window, {0, tile.pixels[axis]}, {0, tile.reduction.taps[axis]}, sliced[axis]).read;
    traffic.repeat(read, input.shape[axis], input.pitches[axis]);
    if (sliced[axis]) {
      share *= mean_share(problem.outputs[axis], tile.pixels[axis]) *
               mean_share(window.kernel, tile.reduction.taps[axis]);
    } else {
      fetched_share *= mean_extent(problem, tile, axis) /
                       static_cast<double>(std::min(read.count, input.shape[axis]));
    }
  }
  traffic.end_channels(input, channels);
  const isa::Hardware& hardware = machine.hardware;
  traffic.choose_walker(problem.sampling == Sampling::skip && sliced != PerPixelAxis<bool>{}, hardware);

  if (input.in_sram()) {
    return {bytes, {}, traffic.move_cycles(bytes, hardware) * share * std::min(fetched_share, 1.0)};
  }
  TransferCost cost = traffic.load_cost(bytes, machine);
  if (input.planes && channels > input.planes->channels * hardware.dma_interleave_planes) {
    cost.cycles = std::max(cost.cycles, traffic.useful_bytes() / hardware.dma_interleave_bytes_per_cycle);
  }
  return {bytes, cost * (share * fetched_share)};
}

TransferEstimate output_traffic(const ConvProblem& problem, const View& view, const ConvTile& tile) {
  TransferEstimate traffic(bytes_of(view.type));
  traffic.begin_channels(view, tile.columns.count());
  for (std::size_t axis = kPixelAxes; axis-- > 0;) {
    const int64_t step = problem.keep_every[axis];
    traffic.repeat(step == 1 ? tile.pixels[axis] : ceil_div(tile.pixels[axis], step), view.pitches[axis]);
  }
  traffic.end_channels(view, tile.columns.count());
  return traffic;
}

double first_share(const ConvProblem& problem, const ConvTile& tile) {
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    if (problem.outputs[axis] == 1) continue;
    const Window& window = problem.windows[axis];
    const int64_t end = window.span(tile.pixels[axis]) - window.pad_before;
    return std::clamp(ratio(end, problem.input.shape[axis]), 0.0, 1.0);
  }
  return 1;
}

/// The instruction for one full tile, as far as its time depends on it.
isa::Conv full_tile(const ConvProblem& problem, const ConvTile& tile,
                    const isa::Hardware& hardware) {
  isa::Conv conv{.input_type = problem.input.type,
                 .weight_type = problem.weight_type,
                 .batch = tile.pixels[0],
                 .groups = tile.columns.groups,
                 .channels = tile.reduction.channels,
                 .filters = tile.columns.filters};
  for (std::size_t axis = 1; axis < kPixelAxes; ++axis) {
    const int64_t dilation = problem.windows[axis].dilation;
    const bool dilated = dilation > 1 && !sliced_axes(problem, tile, hardware)[axis];
    conv.axes[axis - 1] = {.outputs = tile.pixels[axis],
                           .kernel = tile.reduction.taps[axis],
                           .dilation = dilated ? dilation : 1};
  }
  return conv;
}

/// One size of a conv instruction, and the total that its tiles cover.
struct Extent {
  int64_t* size = nullptr;
  int64_t total = 0;
};

/// Sums over every combination of full and last tiles. The extents point into `conv`.
double cycles_of_tiles(const isa::Conv& conv, std::span<const Extent> extents,
                       const isa::Hardware& hardware) {
  while (!extents.empty() && *extents.front().size == extents.front().total) {
    extents = extents.subspan(1);
  }
  if (extents.empty()) {
    const isa::Demand demand = isa::demand(conv, hardware);
    return std::max(static_cast<double>(demand.cycles), ratio(demand.sram_words, hardware.sram_banks));
  }
  const Extent& extent = extents.front();
  const int64_t full = *extent.size;
  const int64_t full_tiles = extent.total / full;
  double cycles =
      static_cast<double>(full_tiles) * cycles_of_tiles(conv, extents.subspan(1), hardware);
  if (extent.total % full > 0) {
    *extent.size = extent.total % full;
    cycles += cycles_of_tiles(conv, extents.subspan(1), hardware);
    *extent.size = full;
  }
  return cycles;
}

}  // namespace

TileCost tile_cost(const ConvProblem& problem, const ConvPlan& plan, const Machine& machine) {
  const ConvProblem part = tiled_part(problem, plan.band);
  TileCost cost{.reduction_tiles = reduction_tiles(part, plan.tile.reduction),
                .input = input_cost(part, plan.tile, machine),
                .weights = weights_cost(part, plan.tile, machine),
                .lists = lists_cost(part, plan.tile, machine),
                .array_cycles = array_cycles(part, plan.tile, machine.hardware)};
  set_output_cost(cost, part, plan.tile, machine);
  if (plan.band) set_band_cost(cost, problem, *plan.band, machine);
  return cost;
}

void set_band_cost(TileCost& cost, const ConvProblem& problem, const PerPixelAxis<int64_t>& band,
                   const Machine& machine) {
  PerPixelAxis<bool> sliced{};
  cost.bands = 1;
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    sliced[axis] = problem.samples(axis);
    cost.bands *= pieces(problem.outputs[axis], band[axis]);
  }
  cost.band = fetch_cost(problem, band_tile(problem, band), sliced, band_bytes(problem, band), machine);
}

void set_output_cost(TileCost& cost, const ConvProblem& problem, const ConvTile& tile,
                     const Machine& machine) {
  cost.group_tiles = pieces(problem.groups, tile.columns.groups);
  cost.filter_tiles = pieces(problem.filters, tile.columns.filters);
  cost.pixel_tiles = 1;
  auto kept = static_cast<double>(problem.groups * problem.filters);
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    cost.pixel_tiles *= pieces(problem.outputs[axis], tile.pixels[axis]);
    const int64_t step = problem.keep_every[axis];
    kept *= step == 1 ? static_cast<double>(problem.outputs[axis]) : pieces(problem.outputs[axis], step);
  }
  cost.fullness = ratio(problem.pixels(), product(tile.pixels)) / cost.pixel_tiles *
                  column_share(problem, tile.columns);
  cost.first_share = first_share(problem, tile);
  cost.output_cycles = kept / machine.hardware.output_elements_per_cycle;

  const auto mean_of = [&](const View& view, bool stores) -> OperandCost {
    if (view.in_sram()) return {};
    const TransferEstimate traffic = output_traffic(problem, view, tile);
    const auto bytes = static_cast<int64_t>(traffic.useful_bytes());
    const double share = kept * static_cast<double>(bytes_of(view.type)) /
                         (cost.output_tiles() * traffic.useful_bytes());
    return {bytes, (stores ? traffic.store_cost(machine) : traffic.load_cost(bytes, machine)) * share};
  };
  cost.output = mean_of(problem.output, /*stores=*/true);
  if (problem.residual) cost.residual = mean_of(*problem.residual, /*stores=*/false);
}

OperandCost input_cost(const ConvProblem& problem, const ConvTile& tile, const Machine& machine) {
  const int64_t bytes = input_tile_bytes(problem, tile, machine.hardware);
  if (bytes == 0) return {};
  return fetch_cost(problem, tile, sliced_axes(problem, tile, machine.hardware), bytes, machine);
}

OperandCost weights_cost(const ConvProblem& problem, const ConvTile& tile, const Machine& machine) {
  const int64_t bytes = weights_tile_bytes(problem, tile);
  const double share = column_share(problem, tile.columns) *
                       ratio(problem.channels * problem.taps(),
                             tile.reduction.channels * product(tile.reduction.taps)) /
                       reduction_tiles(problem, tile.reduction);
  return {bytes, TransferEstimate(bytes).load_cost(bytes, machine) * share};
}

OperandCost lists_cost(const ConvProblem& problem, const ConvTile& tile, const Machine& machine) {
  OperandCost cost;
  for (const auto* list : {&problem.weight_zero_points, &problem.bias, &problem.scales}) {
    const int64_t bytes = list_tile_bytes(*list, tile);
    if (bytes == 0) continue;
    cost.bytes += sram_aligned(bytes);
    cost.transfer = cost.transfer + TransferEstimate(bytes).load_cost(bytes, machine);
  }
  return cost;
}

double reduction_tiles(const ConvProblem& problem, const ReductionTile& tile) {
  double count = pieces(problem.channels, tile.channels);
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    count *= pieces(problem.windows[axis].kernel, tile.taps[axis]);
  }
  return count;
}

double array_cycles(const ConvProblem& problem, const ConvTile& tile,
                    const isa::Hardware& hardware) {
  isa::Conv conv = full_tile(problem, tile, hardware);
  const std::array<Extent, 10> extents{{{&conv.batch, problem.outputs[0]},
                                        {&conv.axes[0].outputs, problem.outputs[1]},
                                        {&conv.axes[1].outputs, problem.outputs[2]},
                                        {&conv.axes[2].outputs, problem.outputs[3]},
                                        {&conv.axes[0].kernel, problem.windows[1].kernel},
                                        {&conv.axes[1].kernel, problem.windows[2].kernel},
                                        {&conv.axes[2].kernel, problem.windows[3].kernel},
                                        {&conv.groups, problem.groups},
                                        {&conv.channels, problem.channels},
                                        {&conv.filters, problem.filters}}};
  return cycles_of_tiles(conv, extents, hardware);
}

}  // namespace stridesim::compiler
