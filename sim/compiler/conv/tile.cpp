#include "compiler/conv/tile.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace stridesim::compiler {
namespace {

/// `total`, then about half as much each time in multiples of `unit`, down to `unit`.
std::vector<int64_t> halvings(int64_t total, int64_t unit) {
  std::vector<int64_t> sizes{total};
  for (int64_t units = ceil_div(total, unit); units > 1;) {
    units = ceil_div(units, 2);
    sizes.push_back(units * unit);
  }
  return sizes;
}

/// At most `count` pixels and `side` along each spatial axis, filled from the width outward.
PerPixelAxis<int64_t> fill_tile(const PerPixelAxis<int64_t>& outputs, int64_t count, int64_t side) {
  PerPixelAxis<int64_t> tile{};
  for (std::size_t axis = kPixelAxes; axis-- > 0;) {
    tile[axis] = balanced(outputs[axis], axis == 0 ? count : std::min(count, side));
    count /= tile[axis];
  }
  return tile;
}

}  // namespace

std::vector<PerPixelAxis<int64_t>> pixel_tiles(const ConvProblem& problem) {
  const auto spatial_rank = std::count_if(problem.outputs.begin() + 1, problem.outputs.end(),
                                          [](int64_t size) { return size > 1; });
  const bool has_halo = problem.taps() > 1 && spatial_rank > 1;
  std::vector<PerPixelAxis<int64_t>> tiles{problem.outputs};
  const auto add = [&](int64_t count, int64_t side) {
    const PerPixelAxis<int64_t> tile = fill_tile(problem.outputs, count, side);
    if (std::ranges::find(tiles, tile) == tiles.end()) tiles.push_back(tile);
  };
  // Whole rows make the longest runs; squares have the least halo.
  for (auto count = static_cast<int64_t>(std::bit_floor<std::uint64_t>(problem.pixels()));
       count > 0; count /= 2) {
    add(count, kLargest);
    if (has_halo) add(count, std::llround(std::ceil(std::pow(count, 1.0 / spatial_rank))));
  }
  return tiles;
}

int64_t groups_in_array(const ConvProblem& problem, const isa::Hardware& hardware) {
  return std::max<int64_t>(
      1, std::min(hardware.conv_rows / problem.channels, hardware.conv_cols / problem.filters));
}

std::vector<ColumnTile> column_tiles(const ConvProblem& problem, const isa::Hardware& hardware) {
  std::vector<ColumnTile> tiles;
  for (const int64_t groups : halvings(problem.groups, groups_in_array(problem, hardware))) {
    tiles.push_back({groups, problem.filters});
  }
  for (const int64_t filters : halvings(problem.filters, hardware.conv_cols)) {
    if (filters < problem.filters) tiles.push_back({1, filters});
  }
  return tiles;
}

std::vector<ReductionTile> reduction_tiles(const ConvProblem& problem,
                                           const isa::Hardware& hardware) {
  ReductionTile tile;
  std::ranges::transform(problem.windows, tile.taps.begin(), &Window::kernel);
  std::vector<ReductionTile> tiles;
  for (const int64_t channels : halvings(problem.channels, hardware.conv_rows)) {
    tile.channels = channels;
    tiles.push_back(tile);
  }
  for (int64_t& taps : tile.taps) {
    while (taps > 1) {
      taps = ceil_div(taps, 2);
      tiles.push_back(tile);
    }
  }
  return tiles;
}

PerPixelAxis<bool> sliced_axes(const ConvProblem& problem, const ConvTile& tile,
                               const isa::Hardware& hardware) {
  const bool read_in_place = problem.input.in_sram() && !problem.pads();
  // A legal stride can still exceed the taps of a tile, and then that tile is sliced too.
  const bool slices_tiles =
      problem.sampling != Sampling::dense &&
      (hardware.slice_enabled || hardware.conv_large_stride != isa::LargeStride::dense);
  PerPixelAxis<bool> sliced{};
  for (std::size_t axis = 0; axis < kPixelAxes; ++axis) {
    const Window& window = problem.windows[axis];
    if (window.has_large_stride()) {
      sliced[axis] = problem.sampling == Sampling::sliced ||
                     (problem.sampling == Sampling::skip && !read_in_place);
    } else if (slices_tiles && tile.pixels[axis] > 1) {
      const Split taps{window.kernel, tile.reduction.taps[axis]};
      sliced[axis] = window.stride > taps[taps.count() - 1].count;
    }
  }
  return sliced;
}

}  // namespace stridesim::compiler
