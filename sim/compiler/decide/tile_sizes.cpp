#include "compiler/decide/tile_sizes.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "compiler/steps/conv_parts.hpp"

namespace stridesim::compiler {
namespace {

// Narrower arrays than this are not among those whose tiles a wider one can take.
constexpr int64_t kFewestColumns = 8;

// Beside a band, this holds the smallest tiles of the results and the lists, and a table.
constexpr int64_t kLeastResultBytes = 2048;

/// 1, 2, 3, 4, 6, 8, 12, …
int64_t next_rung(int64_t count) {
  const auto power = static_cast<int64_t>(std::bit_floor(static_cast<std::uint64_t>(count)));
  return count + std::max<int64_t>(power / 2, 1);
}

/// The multiples of `unit` that cut `total` into each rung's number of pieces, down to `unit`.
void add_cuts(std::vector<int64_t>& sizes, int64_t total, int64_t unit) {
  const int64_t units = ceil_div(total, unit);
  for (int64_t pieces = 1; pieces < 2 * units; pieces = next_rung(pieces)) {
    sizes.push_back(std::min(total, ceil_div(units, pieces) * unit));
  }
}

void put_largest_first(std::vector<int64_t>& sizes) {
  std::ranges::sort(sizes, std::greater{});
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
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

std::vector<PerPixelAxis<int64_t>> pixel_sizes(const ConvProblem& problem, bool only_halving) {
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
    if (!only_halving && count >= kFewestColumns) add(count + count / 2, kLargest);
    add(count, kLargest);
    if (has_halo) add(count, std::llround(std::ceil(std::pow(count, 1.0 / spatial_rank))));
  }
  return tiles;
}

}  // namespace

std::vector<PerPixelAxis<int64_t>> pixel_sizes(const ConvProblem& problem) {
  return pixel_sizes(problem, /*only_halving=*/false);
}

std::vector<ColumnTile> column_sizes(const ConvProblem& problem, const isa::Hardware& hardware) {
  std::vector<int64_t> groups;
  std::vector<int64_t> filters;
  for (int64_t cols = hardware.conv_cols;; cols /= 2) {
    const int64_t side_by_side =
        std::min(hardware.conv_rows / problem.channels, cols / problem.filters);
    add_cuts(groups, problem.groups, std::max<int64_t>(side_by_side, 1));
    add_cuts(filters, problem.filters, cols);
    if (cols % 2 != 0 || cols / 2 < kFewestColumns) break;
  }
  if (problem.is_stack || !may_join_groups(problem, hardware)) groups = {1};
  put_largest_first(groups);
  put_largest_first(filters);
  std::vector<ColumnTile> tiles;
  tiles.reserve(groups.size() + filters.size());
  for (const int64_t count : groups) tiles.push_back({count, problem.filters});
  for (const int64_t count : filters) {
    if (count < problem.filters) tiles.push_back({1, count});
  }
  return tiles;
}

std::vector<ReductionTile> reduction_sizes(const ConvProblem& problem,
                                           const isa::Hardware& hardware) {
  ReductionTile tile = band_tile(problem, problem.outputs).reduction;
  std::vector<ReductionTile> tiles{tile};
  for (int64_t blocks = ceil_div(problem.channels, hardware.conv_rows); blocks > 1;) {
    blocks = ceil_div(blocks, 2);
    tile.channels = blocks * hardware.conv_rows;
    tiles.push_back(tile);
  }
  for (int64_t& taps : tile.taps) {
    while (taps > 1) {
      taps = taps == 3 ? 1 : ceil_div(taps, 2);
      if (suits_limits(problem, tile, hardware)) tiles.push_back(tile);
    }
  }
  return tiles;
}

std::optional<PerPixelAxis<int64_t>> largest_band(const ConvProblem& problem, int64_t sram_bytes,
                                                  const isa::Hardware& hardware) {
  // Room for the weights of one pass over the array's columns, and for results.
  const int64_t block_bytes = hardware.conv_rows * hardware.conv_cols * bytes_of(ElementType::fp32);
  const int64_t pass_bytes = problem.channels * problem.taps() * bytes_of(problem.weight_type) *
                             std::min(problem.filters, hardware.conv_cols);
  const int64_t result_bytes =
      std::min(8 * block_bytes, std::max(hardware.conv_accumulator_bytes, kLeastResultBytes));
  const int64_t room_bytes = sram_bytes - result_bytes - std::min(pass_bytes, sram_bytes / 2);
  for (const PerPixelAxis<int64_t>& size : pixel_sizes(problem, /*only_halving=*/true)) {
    if (SlotRequest{band_bytes(problem, size), 1}.bytes() <= room_bytes) return size;
  }
  return std::nullopt;
}

}  // namespace stridesim::compiler
