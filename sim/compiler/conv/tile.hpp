#pragma once

#include <vector>

#include "compiler/conv/problem.hpp"
#include "isa/hardware/hardware.hpp"

namespace stridesim::compiler {

/// The output channels of a tile: whole groups, or some filters of one group.
struct ColumnTile {
  int64_t groups = 1;
  int64_t filters = 1;

  int64_t count() const { return groups * filters; }
};

/// A contiguous range of an output's chain of products: whole blocks of channels with all their
/// taps, or some taps of one block.
struct ReductionTile {
  int64_t channels = 1;
  PerPixelAxis<int64_t> taps{};
};

/// The work of one conv instruction.
struct ConvTile {
  PerPixelAxis<int64_t> pixels{};
  ColumnTile columns;
  ReductionTile reduction;
};

inline int64_t product(const PerPixelAxis<int64_t>& sizes) {
  return sizes[0] * sizes[1] * sizes[2] * sizes[3];
}

// The sizes worth trying, largest first. Each list ends in the smallest that the array can use.
std::vector<PerPixelAxis<int64_t>> pixel_tiles(const ConvProblem& problem);
std::vector<ColumnTile> column_tiles(const ConvProblem& problem, const isa::Hardware& hardware);
std::vector<ReductionTile> reduction_tiles(const ConvProblem& problem,
                                           const isa::Hardware& hardware);

/// How many groups fit the array side by side.
int64_t groups_in_array(const ConvProblem& problem, const isa::Hardware& hardware);

/// Along which axes the input tiles hold only the taps.
PerPixelAxis<bool> sliced_axes(const ConvProblem& problem, const ConvTile& tile,
                               const isa::Hardware& hardware);

}  // namespace stridesim::compiler
