#pragma once

#include <vector>

#include "compiler/steps/conv_tile.hpp"

// The sizes of a Conv's tiles that are worth trying, largest first. No list depends on the SRAM or
// the accumulators, and an array of twice the columns has all the sizes of the narrower one.
namespace stridesim::compiler {

std::vector<PerPixelAxis<int64_t>> pixel_sizes(const ConvProblem& problem);
std::vector<ColumnTile> column_sizes(const ConvProblem& problem, const isa::Hardware& hardware);
std::vector<ReductionTile> reduction_sizes(const ConvProblem& problem,
                                           const isa::Hardware& hardware);

/// The outputs whose input an engine under conv.wait_for_input stages at once: as many as leave
/// room in `sram_bytes` for its weights. None if even one window is too large to wait for.
std::optional<PerPixelAxis<int64_t>> largest_band(const ConvProblem& problem, int64_t sram_bytes,
                                                  const isa::Hardware& hardware);

}  // namespace stridesim::compiler
