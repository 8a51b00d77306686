#include "compiler/stream/tile.hpp"

#include <algorithm>

namespace stridesim::compiler {
namespace {

// Larger tiles only lengthen the first load and the last store, which nothing hides.
constexpr int64_t kAmpleBufferBytes = 128 << 10;

// Enough neighbouring elements to fill the vector lanes and a few memory lines.
constexpr int64_t kShortestGoodRun = 128;

class TileGrower {
 public:
  TileGrower(const StreamShape& shape, int64_t budget_bytes)
      : shape_(shape),
        budget_bytes_(budget_bytes),
        tile_{Shape(shape.outputs.size(), 1), Shape(shape.outputs.size(), 1)} {}

  const StreamTile& tile() const { return tile_; }

  void grow() {
    lengthen_runs();
    if (!take_whole_window()) return;
    // The operands take turns, so that a change of layout gets long runs on both sides.
    for (bool grew = true; grew;) {
      grew = false;
      for (const AxisOrder& order : shape_.orders) grew = grow_innermost(order) || grew;
    }
    for (std::size_t axis = 0; axis < tile_.outputs.size(); ++axis) {
      if (tile_.outputs[axis] <= kShortestGoodRun && axis == innermost_axis()) continue;
      tile_.outputs[axis] = balanced(shape_.outputs[axis], tile_.outputs[axis]);
    }
  }

 private:
  std::size_t innermost_axis() const { return shape_.orders.front().back(); }

  void lengthen_runs() {
    const std::size_t axis = innermost_axis();
    if (shape_.orders.size() > 1 || shape_.kernel[axis] > 1) return;
    const int64_t wanted = std::min(kShortestGoodRun, shape_.outputs[axis]);
    while (try_doubling(tile_.outputs[axis], wanted)) {
    }
  }

  bool take_whole_window() {
    for (std::size_t axis = tile_.taps.size(); axis-- > 0;) {
      while (tile_.taps[axis] < shape_.kernel[axis]) {
        if (!try_doubling(tile_.taps[axis], shape_.kernel[axis])) return false;
      }
    }
    return true;
  }

  bool grow_innermost(const AxisOrder& order) {
    const auto axis = std::find_if(order.rbegin(), order.rend(), [&](int64_t candidate) {
      return tile_.outputs[candidate] < shape_.outputs[candidate];
    });
    return axis != order.rend() && try_doubling(tile_.outputs[*axis], shape_.outputs[*axis]);
  }

  /// `size` is a member of tile_.
  bool try_doubling(int64_t& size, int64_t most) {
    const int64_t before = size;
    size = std::min(2 * size, most);
    if (shape_.buffer_bytes(tile_) > budget_bytes_) size = before;
    return size > before;
  }

  const StreamShape& shape_;
  int64_t budget_bytes_;
  StreamTile tile_;
};

}  // namespace

StreamTile choose_stream_tile(const StreamShape& shape, Assembler& assembler) {
  const int64_t budget_bytes = std::min(assembler.sram().working_bytes(), kAmpleBufferBytes);
  TileGrower grower(shape, budget_bytes);
  const int64_t least_bytes = shape.buffer_bytes(grower.tile());
  if (least_bytes > budget_bytes) refuse_small_sram(least_bytes, assembler.hardware());
  grower.grow();

  const StreamTile& tile = grower.tile();
  assembler.expect_instructions(
      saturating_mul(tile_count(shape.outputs, tile.outputs), tile_count(shape.kernel, tile.taps)));
  return tile;
}

}  // namespace stridesim::compiler
