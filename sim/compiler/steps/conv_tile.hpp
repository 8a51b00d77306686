#pragma once

#include "compiler/steps/buffers.hpp"
#include "compiler/steps/conv_problem.hpp"
#include "isa/hardware/hardware.hpp"

// What a Conv's tiles hold, and the room that they take.
namespace stridesim::compiler {

using schedule::ColumnTile;
using schedule::ConvPlan;
using schedule::ConvTile;
using schedule::ReductionTile;

inline int64_t product(const PerPixelAxis<int64_t>& sizes) {
  return sizes[0] * sizes[1] * sizes[2] * sizes[3];
}

/// Along which axes the input tiles hold only the taps.
PerPixelAxis<bool> sliced_axes(const ConvProblem& problem, const ConvTile& tile,
                               const isa::Hardware& hardware);

/// Whether each tile is a stretch of the untiled chain of products, which goes by blocks of `rows`
/// channels and then by taps. Only a pinned tile may not be, and so may round a float sum
/// otherwise.
bool keeps_order(const ReductionTile& tile, const ConvProblem& problem, int64_t rows);

/// Whether line buffers can keep their rows from each tile to the one below, if nothing runs
/// between.
bool tiles_one_strip(const ConvProblem& problem, const ConvTile& tile);

/// The `lead` of a tile's instruction along an axis on which it is not the first. `follows` says
/// that the tile above it is of the same strip, and has just run.
int64_t lead_along(const ConvProblem& problem, const ConvTile& tile, std::size_t axis, bool follows,
                   const isa::Hardware& hardware);

/// Whether a load of constant weights has an axis for their rows. Coded ones are always one run.
bool loads_weights_by_rows(const ConvProblem& problem, const isa::Hardware& hardware);

/// The output channels whose constant weights lie together in memory, as a matrix with a row for
/// each product.
ColumnTile weights_panel(const ConvProblem& problem, const ColumnTile& tile,
                         const isa::Hardware& hardware);

// The size of one slot; 0 for an operand that is used where it lies.
int64_t input_tile_bytes(const ConvProblem& problem, const ConvTile& tile,
                         const isa::Hardware& hardware);
int64_t weights_tile_bytes(const ConvProblem& problem, const ConvTile& tile);
int64_t output_tile_bytes(const ConvProblem& problem, const View& output, const ConvTile& tile);
int64_t list_tile_bytes(const std::optional<View>& list, const ConvTile& tile);

/// In the accumulators.
int64_t sums_tile_bytes(const ConvTile& tile);

/// The tile that is the whole input of some outputs, as conv.wait_for_input stages it.
ConvTile band_tile(const ConvProblem& problem, const PerPixelAxis<int64_t>& outputs);
int64_t band_bytes(const ConvProblem& problem, const PerPixelAxis<int64_t>& outputs);

/// The part of the problem that computes `outputs` from their staged input, which is padded and
/// sliced already.
ConvProblem band_of(const ConvProblem& problem, std::span<const Range> outputs,
                    int64_t sram_address);

/// In the order in which a step first needs them.
enum ConvBuffer {
  kWeights,
  kZeroPoints,
  kBias,
  kScales,
  kTable,
  kBand,
  kInput,
  kResidual,
  kOutput
};
using ConvBuffers = std::array<SlotRequest, kOutput + 1>;

/// `problem` has the plan's fetch.
ConvBuffers buffers_of(const ConvProblem& problem, const ConvPlan& plan,
                       const isa::Hardware& hardware);

/// With slots for all the tiles of the weights and of the lists, as a group keeps them.
ConvPlan holding_weights(const ConvProblem& problem, ConvPlan plan);

/// The problem that a plan's tiles cut up: the first band, if it has bands.
ConvProblem tiled_part(const ConvProblem& problem,
                       const std::optional<PerPixelAxis<int64_t>>& band);

}  // namespace stridesim::compiler
