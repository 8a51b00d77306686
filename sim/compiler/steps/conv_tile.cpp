#include "compiler/steps/conv_tile.hpp"

#include <algorithm>

#include "isa/cost/lines.hpp"

namespace stridesim::compiler {
namespace {

int64_t fetched_bytes(const ConvProblem& problem, const ConvTile& tile,
                      const PerPixelAxis<bool>& sliced) {
  int64_t bytes = tile.columns.groups * tile.reduction.channels * bytes_of(problem.input.type);
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    const WindowTile along = window_tile(problem.windows[axis], {0, tile.pixels[axis]},
                                         {0, tile.reduction.taps[axis]}, sliced[axis]);
    bytes = saturating_mul(bytes, along.read.count);
  }
  return bytes;
}

}  // namespace

PerPixelAxis<bool> sliced_axes(const ConvProblem& problem, const ConvTile& tile,
                               const isa::Hardware& hardware) {
  // A legal stride can still exceed the taps of a tile, and then that tile is sliced too.
  // That is so on every engine, for variants to be alike, but for one that has nothing to slice
  // its staged input with.
  const bool takes_them_whole = hardware.conv_wait_for_input && !hardware.slice_enabled &&
                                hardware.conv_large_stride == isa::LargeStride::dense;
  // A dense engine must fetch every pixel. One that streams them from the SRAM need not do so along
  // an axis with a legal stride, where the other variants would not.
  const bool fetches_all =
      problem.sampling == Sampling::dense && !(hardware.streams_lines() && problem.input.in_sram());
  const bool slices_tiles = !fetches_all && !takes_them_whole;
  PerPixelAxis<bool> sliced{};
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    const Window& window = problem.windows[axis];
    if (window.has_large_stride()) {
      sliced[axis] = problem.samples(axis);
    } else if (slices_tiles && tile.pixels[axis] > 1 && tile.reduction.taps[axis] < window.kernel) {
      const Split taps{window.kernel, tile.reduction.taps[axis]};
      sliced[axis] = window.stride > taps[taps.count() - 1].count;
    }
  }
  return sliced;
}

bool keeps_order(const ReductionTile& tile, const ConvProblem& problem, int64_t rows) {
  bool has_outer_loop = tile.channels > rows;
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    if (has_outer_loop && tile.taps[axis] < problem.windows[axis].kernel) return false;
    has_outer_loop = has_outer_loop || tile.taps[axis] > 1;
  }
  return true;
}

bool tiles_one_strip(const ConvProblem& problem, const ConvTile& tile) {
  return tile.pixels[kWidthAxis] >= problem.outputs[kWidthAxis] &&
         tile.reduction == band_tile(problem, problem.outputs).reduction;
}

int64_t lead_along(const ConvProblem& problem, const ConvTile& tile, std::size_t axis, bool follows,
                   const isa::Hardware& hardware) {
  if (!hardware.streams_lines() || axis < kHeightAxis || problem.has_parts()) return 0;
  const Window& window = problem.windows[axis];
  // As its DMA fetches the pixels between its tiles, so a `dense` engine streams them.
  const bool streams_gap = window.has_large_stride() && !problem.samples(axis) &&
                           hardware.conv_large_stride == isa::LargeStride::dense;
  const bool keeps_rows = follows && axis == kHeightAxis && !window.has_large_stride();
  const int64_t lead = isa::lead_between_tiles(
      {.kernel = tile.reduction.taps[axis], .stride = window.stride, .dilation = window.dilation});
  return (lead > 0 ? streams_gap : keeps_rows) ? lead : 0;
}

bool loads_weights_by_rows(const ConvProblem& problem, const isa::Hardware& hardware) {
  return !(hardware.weights_tiled && hardware.dma_joins_rows) && problem.coding.compression == 1;
}

ColumnTile weights_panel(const ConvProblem& problem, const ColumnTile& tile,
                         const isa::Hardware& hardware) {
  if (hardware.weights_tiled || !loads_weights_by_rows(problem, hardware)) return tile;
  return {problem.groups, problem.filters};
}

int64_t input_tile_bytes(const ConvProblem& problem, const ConvTile& tile,
                         const isa::Hardware& hardware) {
  const PerPixelAxis<bool> sliced = sliced_axes(problem, tile, hardware);
  if (problem.input.in_sram() && sliced == PerPixelAxis<bool>{} && !problem.pads()) return 0;
  return fetched_bytes(problem, tile, sliced);
}

int64_t weights_tile_bytes(const ConvProblem& problem, const ConvTile& tile) {
  return tile.reduction.channels * product(tile.reduction.taps) * tile.columns.count() *
         bytes_of(problem.weight_type);
}

int64_t output_tile_bytes(const ConvProblem& problem, const View& output, const ConvTile& tile) {
  if (output.in_sram()) return 0;
  int64_t bytes = tile.columns.count() * bytes_of(output.type);
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    const int64_t step = problem.keep_every[axis];
    bytes *= step == 1 ? tile.pixels[axis] : ceil_div(tile.pixels[axis], step);
  }
  return bytes;
}

int64_t list_tile_bytes(const std::optional<View>& list, const ConvTile& tile) {
  return list ? tile.columns.count() * bytes_of(list->type) : 0;
}

int64_t sums_tile_bytes(const ConvTile& tile) {
  return saturating_mul(product(tile.pixels), tile.columns.count() * bytes_of(ElementType::fp32));
}

ConvTile band_tile(const ConvProblem& problem, const PerPixelAxis<int64_t>& outputs) {
  ConvTile tile{outputs, {problem.groups, problem.filters}, {problem.channels}};
  std::ranges::transform(problem.windows, tile.reduction.taps.begin(), &Window::kernel);
  return tile;
}

int64_t band_bytes(const ConvProblem& problem, const PerPixelAxis<int64_t>& outputs) {
  PerPixelAxis<bool> sliced{};
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) sliced[axis] = problem.samples(axis);
  return fetched_bytes(problem, band_tile(problem, outputs), sliced);
}

ConvProblem band_of(const ConvProblem& problem, std::span<const Range> outputs,
                    int64_t sram_address) {
  ConvProblem band = problem;
  Shape staged = problem.input.shape;
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    const Window& window = problem.windows[axis];
    const WindowTile along =
        window_tile(window, outputs[axis], {0, window.kernel}, problem.samples(axis));
    staged[axis] = along.read.count;
    band.windows[axis] = {window.kernel, along.stride, along.dilation};
    band.origin[axis] = outputs[axis].first;
    band.outputs[axis] = outputs[axis].count;
  }
  band.input = View::packed(isa::Space::sram, sram_address, problem.input.type, std::move(staged),
                            pixels_then_channels());
  return band;
}

ConvProblem tiled_part(const ConvProblem& problem,
                       const std::optional<PerPixelAxis<int64_t>>& band) {
  if (!band) return problem;
  PerPixelAxis<Range> first;
  std::ranges::transform(*band, first.begin(), [](int64_t count) { return Range{0, count}; });
  return band_of(problem, first, 0);
}

ConvPlan holding_weights(const ConvProblem& problem, ConvPlan plan) {
  const ConvTile& tile = plan.tile;
  const int64_t columns = ceil_div(problem.groups, tile.columns.groups) *
                          ceil_div(problem.filters, tile.columns.filters);
  plan.slots.lists = problem.bias || problem.scales || problem.weight_zero_points ? columns : 0;
  plan.slots.weights = columns * ceil_div(problem.channels, tile.reduction.channels);
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis)
    plan.slots.weights *= ceil_div(problem.windows[axis].kernel, tile.reduction.taps[axis]);
  return plan;
}

ConvBuffers buffers_of(const ConvProblem& problem, const ConvPlan& plan,
                       const isa::Hardware& hardware) {
  const ConvTile& tile = plan.tile;
  const schedule::Slots& slots = plan.slots;
  const int64_t input_bytes = plan.band
                                  ? input_tile_bytes(tiled_part(problem, plan.band), tile, hardware)
                                  : input_tile_bytes(problem, tile, hardware);
  return {
      {{weights_tile_bytes(problem, tile), slots.weights},
       {list_tile_bytes(problem.weight_zero_points, tile), slots.lists},
       {list_tile_bytes(problem.bias, tile), slots.lists},
       {list_tile_bytes(problem.scales, tile), slots.lists},
       {problem.table ? isa::kTableBytes : 0, 1},
       {plan.band ? band_bytes(problem, *plan.band) : 0, 1},
       {input_bytes, slots.input, !plan.band && !problem.input.in_sram()},
       {problem.residual ? output_tile_bytes(problem, *problem.residual, tile) : 0, slots.residual},
       {output_tile_bytes(problem, problem.output, tile), slots.output, /*is_loaded=*/false}}};
}

}  // namespace stridesim::compiler
