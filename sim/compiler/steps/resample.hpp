#pragma once

#include "compiler/steps/layouts.hpp"
#include "compiler/steps/stream_tile.hpp"

// The geometry and the instructions of a resample step, which its cost and its emitter share. A tap
// of a filter takes one map or move for each stretch of outputs whose positions are evenly spaced.
namespace stridesim::compiler {

ResampleWork::Stage stage_of(std::shared_ptr<const graph::Filter> filter,
                             const std::optional<View>& weights);

bool skips_lines(const ResampleWork& work, const isa::Hardware& hardware);

/// Whether the step only picks pixels, and the DMA copies them as fast as the vector unit does.
bool prefers_moves(const ResampleWork& work, const isa::Hardware& hardware);

/// From the first position that some taps of some outputs read to the last.
Range positions_under(const graph::Filter& filter, Range outputs, Range taps);

/// The most that `stage` reads for any such tile. One past the last stage, it is the tile itself.
Shape source_shape(const ResampleWork& work, const StreamTile& tile, std::size_t stage);

/// They count from the first of `outputs`, and from position `origin`.
std::vector<Stretch> stretches_of(const graph::Filter& filter, Range outputs, int64_t tap,
                                  int64_t origin);

/// The tiles in SRAM that one stage works on.
struct StageTiles {
  View source;
  std::optional<View> weights;  ///< Of the taps from `first_tap` on.
  int64_t first_tap = 0;
  View sums;
  View target;  ///< For the last tap.
};

/// What one instruction reads and writes.
struct StretchViews {
  View terms;
  View result;
};

StretchViews views_of(const graph::Filter& filter, const StageTiles& tiles, int64_t tap,
                      const Stretch& stretch);

isa::Map map_of(const ResampleWork& work, std::size_t stage, const StageTiles& tiles, int64_t tap,
                const Stretch& stretch);

}  // namespace stridesim::compiler
