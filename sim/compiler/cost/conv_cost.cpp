#include "compiler/cost/conv_cost.hpp"

#include <algorithm>
#include <cmath>

#include "compiler/steps/wrapped_tiles.hpp"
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

/// The mean number of positions that the tiles along an axis cover, with their padding.
double mean_extent(const ConvProblem& problem, const ConvTile& tile, std::size_t axis) {
  const Window& window = problem.windows[axis];
  const double tiles = pieces(problem.outputs[axis], tile.pixels[axis]);
  const double tap_tiles = pieces(window.kernel, tile.reduction.taps[axis]);
  const double steps =
      (static_cast<double>(problem.outputs[axis]) / tiles - 1) * static_cast<double>(window.stride);
  double last_window =
      (static_cast<double>(window.kernel) / tap_tiles - 1) * static_cast<double>(window.dilation) +
      1;
  if (problem.sampling == Sampling::dense && tiles > 1) {  // It reads on to the next tile.
    last_window = static_cast<double>(std::max(window.stride, window.extent())) / tap_tiles;
  }
  return steps + last_window;
}

/// How many of those are padding. Of a window that is cut up, only the outer taps meet it.
double mean_padding(const ConvProblem& problem, const ConvTile& tile, std::size_t axis) {
  const Window& window = problem.windows[axis];
  const int64_t tap_tiles = ceil_div(window.kernel, tile.reduction.taps[axis]);
  const int64_t step = tile.reduction.taps[axis] * window.dilation;
  const auto met_by_all = [&](int64_t padding) {
    const int64_t meeting = std::clamp<int64_t>(ceil_div(padding, step), 0, tap_tiles);
    return meeting * padding - step * meeting * (meeting - 1) / 2;
  };
  const int64_t beyond =
      window.span(problem.outputs[axis]) - window.pad_before - problem.input.shape[axis];
  return ratio(met_by_all(window.pad_before) + met_by_all(beyond), tap_tiles) /
         pieces(problem.outputs[axis], tile.pixels[axis]);
}

/// The mean cost of the pieces of `total` channels. A short last piece has as many runs as the
/// others, so it costs more than its share of the bytes.
template <class CostOf>
OperandCost mean_over_channels(int64_t total, int64_t tile, CostOf cost_of) {
  const OperandCost full = cost_of(tile);
  if (total % tile == 0) return full;
  const OperandCost last = cost_of(total % tile);
  const double part = 1 / pieces(total, tile);
  return {full.bytes, full.transfer * (1 - part) + last.transfer * part,
          std::lerp(full.move_cycles, last.move_cycles, part),
          std::lerp(full.words, last.words, part)};
}

/// For a tile with this many channels, of all its groups together. `bytes` counts its padding too.
OperandCost fetch_cost(const ConvProblem& problem, const ConvTile& tile, int64_t channels,
                       const PerPixelAxis<bool>& sliced, int64_t bytes, const Machine& machine) {
  const View& input = problem.input;
  TransferEstimate traffic(bytes_of(input.type));
  traffic.begin_channels(input, channels);
  double share = 1;
  double fetched_share = 1;
  for (std::size_t axis = kPixelAxes; axis-- > 0;) {
    const Window& window = problem.windows[axis];
    if (problem.outputs[axis] == 1 && window.kernel == 1) continue;
    const AxisRead read =
        window_tile(window, {0, tile.pixels[axis]}, {0, tile.reduction.taps[axis]}, sliced[axis])
            .read;
    traffic.repeat(read, input.shape[axis], input.pitches[axis]);
    if (sliced[axis]) {
      share *= mean_share(problem.outputs[axis], tile.pixels[axis]) *
               mean_share(window.kernel, tile.reduction.taps[axis]);
    } else {
      const double extent = mean_extent(problem, tile, axis);
      // A move takes as long over padding as over pixels.
      fetched_share *= input.in_sram() ? extent / as_real(read.count)
                                       : std::max(1.0, extent - mean_padding(problem, tile, axis)) /
                                             as_real(std::min(read.count, input.shape[axis]));
    }
  }
  traffic.end_channels(input, channels);
  const isa::Hardware& hardware = machine.hardware;
  traffic.choose_walker(problem.sampling == Sampling::skip && sliced != PerPixelAxis<bool>{},
                        hardware);

  if (input.in_sram()) {
    share *= std::min(fetched_share, 1.0);
    return {bytes,
            {},
            traffic.move_cycles(bytes, hardware) * share,
            2 * traffic.words(hardware) * share};
  }
  TransferCost cost = traffic.load_cost(bytes, machine);
  if (input.planes) {
    const int64_t block = input.planes->channels;
    const int64_t row_pixels =
        std::min(input.shape[kPixelAxes - 1], problem.windows.back().span(tile.pixels.back()));
    const double pace = isa::gathering_cycles_per_byte(
        channels / block, row_pixels * block * bytes_of(input.type), hardware);
    cost.cycles = std::max(cost.cycles, traffic.useful_bytes() * pace);
  }
  return {bytes, cost * (share * fetched_share), 0, traffic.words(hardware) * share};
}

/// The share of the tiles along an axis that need no padding.
double unpadded_share(const ConvProblem& problem, const ConvTile& tile, std::size_t axis) {
  const Window& window = problem.windows[axis];
  const int64_t outputs = problem.outputs[axis];
  const int64_t pixels = std::min(tile.pixels[axis], outputs);
  // The outputs from `first` to before `end` have their whole windows inside the input.
  const int64_t first = ceil_div(std::max<int64_t>(window.pad_before, 0), window.stride);
  const int64_t room = problem.input.shape[axis] + window.pad_before - window.extent();
  const int64_t end = room < 0 ? 0 : room / window.stride + 1;
  const int64_t tiles = ceil_div(outputs, pixels);
  const int64_t inside = (end >= outputs ? tiles : end / pixels) - ceil_div(first, pixels);
  return ratio(std::max<int64_t>(inside, 0), tiles);
}

MovedTiles padded_tiles(const ConvProblem& problem, const ConvTile& tile) {
  double inner_rows = 1;
  double rows = 1;
  for (std::size_t axis = 0; axis + 1 < kPixelAxes; ++axis) {
    inner_rows *= unpadded_share(problem, tile, axis);
    rows *= pieces(problem.outputs[axis], tile.pixels[axis]);
  }
  inner_rows *= std::max(0.0, 1 - problem.padded_ends / rows);
  return {1 - inner_rows, 1 - unpadded_share(problem, tile, kPixelAxes - 1)};
}

/// For an output or a residual.
OperandCost result_cost(const ConvProblem& problem, const View& view, const ConvTile& tile,
                        bool stores, const Machine& machine) {
  if (view.in_sram()) return {};
  const auto cost_of = [&](int64_t channels) -> OperandCost {
    TransferEstimate traffic(bytes_of(view.type));
    traffic.begin_channels(view, channels);
    double share = 1;
    for (std::size_t axis = kPixelAxes; axis-- > 0;) {
      const int64_t step = problem.keep_every[axis];
      const double kept = pieces(tile.pixels[axis], step);
      traffic.repeat(static_cast<int64_t>(kept), view.pitches[axis]);
      share *= pieces(problem.outputs[axis], step) /
               (kept * pieces(problem.outputs[axis], tile.pixels[axis]));
    }
    traffic.end_channels(view, channels);
    const auto bytes = static_cast<int64_t>(traffic.useful_bytes());
    const TransferCost cost =
        stores ? traffic.store_cost(machine) : traffic.load_cost(bytes, machine);
    return {bytes, cost * share, 0, traffic.words(machine.hardware) * share};
  };
  const int64_t groups = tile.columns.groups > 1 ? problem.groups : 1;
  return mean_over_channels(groups * problem.filters, tile.columns.count(), cost_of);
}

/// For `elements` results. Credits are taken to run out as often as they can.
double output_stage_cycles(const ConvProblem& problem, const ColumnTile& tile, double elements,
                           const isa::Hardware& hardware) {
  if (hardware.output_delivery_pixels == 0 && hardware.output_gap_cycles == 0)
    return elements / hardware.output_elements_per_cycle;
  const int64_t columns = tile.groups > 1 ? problem.groups * problem.filters : problem.filters;
  const int64_t parts = columns / tile.count() * ceil_div(tile.count(), hardware.conv_cols) +
                        ceil_div(columns % tile.count(), hardware.conv_cols);
  const double pixels = elements * ratio(parts, columns);
  const double credit_cycles =
      hardware.output_delivery_pixels == 0
          ? 0
          : pixels * ratio(hardware.output_credit_cycles, hardware.output_delivery_pixels);
  return isa::output_cycles(elements, pixels, hardware) + credit_cycles;
}

/// A stripe has the rows that it shares with the one before already.
FirstNeed first_need(const ConvProblem& problem, const ConvTile& tile) {
  std::optional<double> rows;
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    const Window& window = problem.windows[axis];
    const bool is_cut = problem.keeps_weights && !rows;
    const int64_t halo = is_cut ? std::max<int64_t>(window.extent() - window.stride, 0) : 0;
    const int64_t fresh = problem.input.shape[axis] - halo;
    if (fresh <= 1) continue;
    const int64_t end = window.span(tile.pixels[axis]) - window.pad_before - halo;
    const double share = ratio(std::clamp<int64_t>(end, 1, fresh), fresh);
    if (!rows) {
      rows = share;
    } else if (axis + 1 == kPixelAxes) {
      return {*rows, share};
    }
  }
  return {rows.value_or(1)};
}

}  // namespace

TileCost tile_cost(const ConvProblem& problem, const ConvPlan& plan, const Machine& machine) {
  ConvProblem part = tiled_part(problem, plan.band);
  if (wraps(plan, part)) part = in_one_row(std::move(part));
  TileCost cost{.reduction_tiles = reduction_tiles(part, plan.tile.reduction),
                .last_channels_share = last_channels_share(part, plan.tile.reduction),
                .input = input_cost(part, plan.tile, machine),
                .weights = weights_cost(part, plan.tile, machine),
                .lists = lists_cost(part, plan.tile, machine),
                .array = array_cost(part, plan.tile, machine),
                .arithmetic_pj = arithmetic_pj(part, machine)};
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
  cost.band = fetch_cost(problem, band_tile(problem, band), problem.groups * problem.channels,
                         sliced, band_bytes(problem, band), machine);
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
    kept *= step == 1 ? static_cast<double>(problem.outputs[axis])
                      : pieces(problem.outputs[axis], step);
  }
  cost.fullness = ratio(problem.pixels(), product(tile.pixels)) / cost.pixel_tiles *
                  column_share(problem, tile.columns);
  const bool has_rows = problem.pixels() > problem.outputs.back();
  cost.tiles_across = has_rows ? pieces(problem.outputs.back(), tile.pixels.back()) : 1;
  cost.need = first_need(problem, tile);
  cost.table_bytes = problem.table ? isa::kTableBytes : 0;
  cost.output_cycles = output_stage_cycles(problem, tile.columns, kept, machine.hardware);
  const int64_t run_words = ceil_div(tile.columns.count() * bytes_of(problem.output.type),
                                     machine.hardware.sram_word_bytes);
  cost.output_words = kept * ratio(run_words, tile.columns.count()) * (problem.residual ? 2 : 1);

  cost.output = result_cost(problem, problem.output, tile, /*stores=*/true, machine);
  if (problem.residual) {
    cost.residual = result_cost(problem, *problem.residual, tile, /*stores=*/false, machine);
  }
}

OperandCost input_cost(const ConvProblem& problem, const ConvTile& tile, const Machine& machine) {
  const int64_t bytes = input_tile_bytes(problem, tile, machine.hardware);
  if (bytes == 0) return {};
  const PerPixelAxis<bool> sliced = sliced_axes(problem, tile, machine.hardware);
  const int64_t groups = tile.columns.groups > 1 ? problem.groups : 1;
  const int64_t most = tile.columns.groups * tile.reduction.channels;
  OperandCost cost = mean_over_channels(groups * problem.channels, most, [&](int64_t channels) {
    return fetch_cost(problem, tile, channels, sliced, bytes / most * channels, machine);
  });
  if (problem.input.in_sram() && sliced == PerPixelAxis<bool>{})
    cost.moved = padded_tiles(problem, tile);
  return cost;
}

Expansion expansion_of(const ConvProblem& problem, const isa::Hardware& hardware) {
  // A move takes nothing from the memory, as if the weights were compressed to nothing.
  constexpr double kToNothing = 1e6;
  if (problem.has_weights_in_sram) return {kToNothing, hardware.pad_bytes_per_cycle};
  const auto [compression, dequantizes] = problem.coding;
  if (compression == 1) return {.dram_share = problem.weights_dram_share};
  return {compression, isa::expanded_bytes_per_cycle(problem.weight_type, dequantizes, hardware),
          problem.weights_dram_share};
}

OperandCost weights_cost(const ConvProblem& problem, const ConvTile& tile, const Machine& machine) {
  if (problem.keeps_weights) return {};
  const int64_t bytes = weights_tile_bytes(problem, tile);
  const double share = column_share(problem, tile.columns) *
                       ratio(problem.channels * problem.taps(),
                             tile.reduction.channels * product(tile.reduction.taps)) /
                       reduction_tiles(problem, tile.reduction);
  const Expansion expansion = expansion_of(problem, machine.hardware);
  if (problem.has_weights_in_sram || !loads_weights_by_rows(problem, machine.hardware)) {
    return {bytes, weights_load_cost(bytes, expansion, machine) * share, 0,
            TransferEstimate(bytes).words(machine.hardware) * share};
  }
  const int64_t size = bytes_of(problem.weight_type);
  TransferEstimate rows(size, expansion.dram_share);
  rows.repeat(tile.columns.count(), size);
  rows.repeat(bytes / size / tile.columns.count(),
              weights_panel(problem, tile.columns, machine.hardware).count() * size);
  return {bytes, rows.load_cost(bytes, machine) * share, 0, rows.words(machine.hardware) * share};
}

OperandCost lists_cost(const ConvProblem& problem, const ConvTile& tile, const Machine& machine) {
  OperandCost cost;
  if (problem.keeps_weights) return cost;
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

double last_channels_share(const ConvProblem& problem, const ReductionTile& tile) {
  return ratio((problem.channels - 1) % tile.channels + 1, tile.channels);
}

}  // namespace stridesim::compiler
