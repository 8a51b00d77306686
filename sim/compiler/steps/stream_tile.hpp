#pragma once

#include <vector>

#include "compiler/steps/buffers.hpp"
#include "compiler/steps/work.hpp"

// Steps that touch each element about once gain nothing from reuse. Their tiles only need to make
// long runs, and to be small enough that loads, work and stores overlap.
namespace stridesim::compiler {

/// Some outputs, and some taps of their windows. Taps are a contiguous part of the window in
/// row-major order. Unless they are all of it, the tile has one output along every axis that has a
/// window.
struct StreamTile {
  Shape outputs;
  Shape taps;
};

/// A step's work cut into tiles.
struct StreamTiling {
  StreamTile whole;
  StreamTile tile;
  std::vector<SlotRequest> buffers;  ///< Those of the smallest tile, if even that is too large.

  int64_t output_tiles() const { return tile_count(whole.outputs, tile.outputs); }
  int64_t tap_tiles() const { return tile_count(whole.taps, tile.taps); }
};

/// It has a buffer for each operand.
StreamTiling tiling_of(const MapWork& map, int64_t buffer_bytes);

enum PoolBuffer { kPoolInput, kPoolPartial, kPoolOutput };
StreamTiling tiling_of(const PoolWork& pool, int64_t buffer_bytes);

/// It has one buffer.
StreamTiling tiling_of(const CopyWork& copy, const CopyWork::Piece& piece, int64_t buffer_bytes);

enum LookupBuffer { kLookupIndices, kLookupOutput };
StreamTiling tiling_of(const LookupWork& lookup, int64_t buffer_bytes);

enum OverwriteBuffer { kOverwriteStart, kOverwriteRows };
StreamTiling tiling_of(const OverwriteWork& work, int64_t buffer_bytes);

/// Its tiles count rows, so they are 1 along the sorted axis.
enum SortBuffer { kSortInput, kSortOutput };
StreamTiling tiling_of(const SortWork& sort, int64_t buffer_bytes);

/// After these two come the weights and the sums of each stage in turn.
enum ResampleBuffer { kResampleInput, kResampleOutput };
constexpr std::size_t weights_buffer(std::size_t stage) { return 2 + 2 * stage; }
constexpr std::size_t sums_buffer(std::size_t stage) { return 3 + 2 * stage; }
StreamTiling tiling_of(const ResampleWork& work, int64_t buffer_bytes);

/// One for each piece of a copy, and one for any other step but a Conv.
std::vector<StreamTiling> tilings_of(const Work& work, int64_t buffer_bytes);

/// The pieces of a copy share one.
std::vector<SlotRequest> buffers_of(std::span<const StreamTiling> tilings);

/// The instruction that sorts one tile, which is in SRAM.
isa::Sort sort_of(const SortWork& work, const View& input, const View& output);

/// What a pool fetches along one axis.
WindowTile pool_window(const PoolWork& pool, std::size_t axis, Range outputs, Range taps);

/// Points `reduce` at the `taps` of its windows in a fetched `tile`.
void aim_at_taps(isa::Reduce& reduce, const PoolWork& pool, const View& tile,
                 std::span<const WindowTile> windows, const Shape& taps);

}  // namespace stridesim::compiler
