#include "compiler/conv/tile_cost.hpp"

#include <algorithm>
#include <span>

#include "compiler/transfer_estimate.hpp"
#include "isa/cost/cost.hpp"

namespace stridesim::compiler {
namespace {

double ratio(int64_t a, int64_t b) { return static_cast<double>(a) / static_cast<double>(b); }

/// The mean number of positions that a `dense` engine fetches for a tile, reading on to the next.
double dense_extent(const Window& window, int64_t outputs, int64_t taps) {
  return static_cast<double>((outputs - 1) * window.stride) +
         ratio(std::max(window.stride, window.extent()), ceil_div(window.kernel, taps));
}

OperandCost output_cost(const ConvProblem& problem, const View& view, const ConvTile& tile,
                        const isa::Hardware& hardware) {
  if (view.in_sram()) return {};
  TransferEstimate traffic(bytes_of(view.type));
  traffic.begin_channels(view, tile.columns.count());
  // Under `subsample` a tile has fewer kept outputs on average than at most.
  double written_share = 1;
  for (std::size_t axis = kPixelAxes; axis-- > 0;) {
    const int64_t most = ceil_div(tile.pixels[axis], problem.keep_every[axis]);
    traffic.repeat(most, view.pitches[axis]);
    written_share *= ratio(tile.pixels[axis], most * problem.keep_every[axis]);
  }
  traffic.end_channels(view, tile.columns.count());
  return {.bytes = static_cast<int64_t>(traffic.useful_bytes()),
          .memory_cycles = traffic.cycles(hardware) * written_share};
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

int64_t busy_cycles(const isa::Conv& conv, const isa::Hardware& hardware) {
  const isa::Demand demand = isa::demand(conv, hardware);
  return std::max(demand.cycles, ceil_div(demand.sram_words, hardware.sram_banks));
}

/// One size of a conv instruction, and the total that its tiles cover.
struct Extent {
  int64_t* size = nullptr;
  int64_t total = 0;
};

/// Sums over every combination of full and last tiles. The extents point into `conv`.
double cycles_of_tiles(const isa::Conv& conv, std::span<const Extent> extents,
                       const isa::Hardware& hardware) {
  if (extents.empty()) return static_cast<double>(busy_cycles(conv, hardware));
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

// A short tile fills and drains a systolic array like a full one, so its time does not scale.
double systolic_cycles(const ConvProblem& problem, isa::Conv conv, const isa::Hardware& hardware) {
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

double array_cycles(const ConvProblem& problem, const isa::Conv& conv, const TileCost& cost,
                    const isa::Hardware& hardware) {
  if (hardware.conv_array != isa::ArrayKind::dot_product) {
    return systolic_cycles(problem, conv, hardware);
  }
  // Channels and filters are counted in whole rows and columns, as the array takes them.
  const auto share = [](int64_t total, int64_t part, int64_t unit) {
    return ratio(ceil_div(total, unit), ceil_div(part, unit));
  };
  const double full_tiles = ratio(problem.pixels(), conv.pixels()) *
                            ratio(problem.taps(), conv.taps()) *
                            share(problem.groups, conv.groups, groups_in_array(problem, hardware)) *
                            share(problem.channels, conv.channels, hardware.conv_rows) *
                            share(problem.filters, conv.filters, hardware.conv_cols);
  const auto startup = static_cast<double>(hardware.conv_startup_cycles);
  return (static_cast<double>(busy_cycles(conv, hardware)) - startup) * full_tiles +
         startup * cost.steps();
}

}  // namespace

TileCost cost_of_outputs(const ConvProblem& problem, const ConvTile& tile,
                         const isa::Hardware& hardware) {
  TileCost cost{.group_tiles = ceil_div(problem.groups, tile.columns.groups),
                .filter_tiles = ceil_div(problem.filters, tile.columns.filters)};
  int64_t kept = problem.groups * problem.filters;
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    cost.pixel_tiles *= ceil_div(problem.outputs[axis], tile.pixels[axis]);
    kept *= problem.kept(axis, {0, problem.outputs[axis]}).count;
  }
  cost.fullness = ratio(problem.pixels(), cost.pixel_tiles * product(tile.pixels));
  cost.output = output_cost(problem, problem.output, tile, hardware);
  if (problem.residual) cost.residual = output_cost(problem, *problem.residual, tile, hardware);
  cost.output_cycles = static_cast<double>(kept) / hardware.output_elements_per_cycle;
  return cost;
}

void set_reduction_cost(TileCost& cost, const ConvProblem& problem, const ConvTile& tile,
                        const isa::Hardware& hardware) {
  cost.reduction_tiles = ceil_div(problem.channels, tile.reduction.channels);
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    cost.reduction_tiles *= ceil_div(problem.windows[axis].kernel, tile.reduction.taps[axis]);
  }
  cost.array_cycles = array_cycles(problem, full_tile(problem, tile, hardware), cost, hardware);
}

OperandCost input_cost(const ConvProblem& problem, const ConvTile& tile,
                       const isa::Hardware& hardware) {
  const View& input = problem.input;
  const PerPixelAxis<bool> sliced = sliced_axes(problem, tile, hardware);
  const bool slices = sliced != PerPixelAxis<bool>{};
  if (input.in_sram() && !slices && !problem.pads()) return {};

  const int64_t channels = tile.columns.groups * tile.reduction.channels;
  OperandCost cost{.bytes = channels * bytes_of(input.type)};
  TransferEstimate traffic(bytes_of(input.type));
  traffic.begin_channels(input, channels);
  isa::Movement movement{.native_skip = slices && problem.sampling == Sampling::skip};
  double dense_share = 1;  // Of the tile's own extent, on average over the tiles.
  for (std::size_t axis = kPixelAxes; axis-- > 0;) {
    const Window& window = problem.windows[axis];
    const int64_t outputs = tile.pixels[axis];
    const int64_t taps = tile.reduction.taps[axis];
    const int64_t extent = window_tile(window, {0, outputs}, {0, taps}, sliced[axis]).read.count;
    cost.bytes = saturating_mul(cost.bytes, extent);
    if (sliced[axis]) {
      movement.keeps_taps = movement.keeps_taps || (taps > 1 && outputs > 1);
      traffic.repeat(taps, window.dilation * input.pitches[axis]);
      traffic.repeat(outputs, window.stride * input.pitches[axis]);
      continue;
    }
    if (problem.sampling == Sampling::dense && outputs < problem.outputs[axis]) {
      dense_share *= dense_extent(window, outputs, taps) / static_cast<double>(extent);
    }
    traffic.repeat(std::min(extent, input.shape[axis]), input.pitches[axis]);
  }

  traffic.end_channels(input, channels);

  const auto bytes = static_cast<double>(cost.bytes);
  const double padded = input.in_sram() ? bytes : std::max(0.0, bytes - traffic.useful_bytes());
  cost.unit_cycles = padded / hardware.pad_bytes_per_cycle;
  if (traffic.route(movement, hardware) == isa::Walker::slice_unit) {
    cost.unit_cycles =
        std::max(cost.unit_cycles, traffic.unit_cycles(hardware.slice_bytes_per_cycle, hardware));
  }
  if (input.in_sram()) {
    cost.unit_cycles = std::max(cost.unit_cycles, traffic.walk_cycles(hardware));
    return cost;
  }
  cost.memory_cycles = dense_share * traffic.cycles(hardware);
  if (input.planes && channels > input.planes->channels * hardware.dma_interleave_planes) {
    cost.memory_cycles = std::max(cost.memory_cycles,
                                  traffic.useful_bytes() / hardware.dma_interleave_bytes_per_cycle);
  }
  return cost;
}

OperandCost weights_cost(const ConvProblem& problem, const ConvTile& tile,
                         const isa::Hardware& hardware) {
  const int64_t bytes = tile.reduction.channels * product(tile.reduction.taps) *
                        tile.columns.count() * bytes_of(problem.weight_type);
  return {.bytes = bytes, .memory_cycles = TransferEstimate(bytes).cycles(hardware)};
}

}  // namespace stridesim::compiler
