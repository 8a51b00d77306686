#include "compiler/steps/stream_tile.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/overloaded.hpp"
#include "compiler/steps/resample.hpp"

namespace stridesim::compiler {
namespace {

constexpr int64_t kMapSlots = 2;

// One each for the load under way, the store under way, and the memory's latency between them.
constexpr int64_t kCopySlots = 3;

// Enough neighbouring elements to fill the vector lanes and a few memory lines.
constexpr int64_t kShortestGoodRun = 128;

struct StreamShape {
  Shape outputs;
  Shape kernel;                   ///< All ones for a step without windows.
  std::vector<AxisOrder> orders;  ///< The operands' layouts, first the one that windows slide on.
  std::function<std::vector<SlotRequest>(const StreamTile&)> buffers;
};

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
    if (total_bytes(shape_.buffers(tile_)) > budget_bytes_) size = before;
    return size > before;
  }

  const StreamShape& shape_;
  int64_t budget_bytes_;
  StreamTile tile_;
};

StreamTiling largest_tiles(const StreamShape& shape, int64_t buffer_bytes) {
  TileGrower grower(shape, buffer_bytes);
  grower.grow();
  return {{shape.outputs, shape.kernel}, grower.tile(), shape.buffers(grower.tile())};
}

}  // namespace

StreamTiling tiling_of(const MapWork& map, int64_t buffer_bytes) {
  const View& output = map.operands.back();
  StreamShape shape{.outputs = output.shape, .kernel = Shape(output.shape.size(), 1)};
  for (const View& operand : map.operands) {
    if (operand.shape == output.shape) shape.orders.push_back(operand.order());
  }
  shape.buffers = [&](const StreamTile& tile) {
    std::vector<SlotRequest> requests;
    requests.reserve(map.operands.size());
    for (const View& operand : map.operands) {
      int64_t bytes = bytes_of(operand.type);
      for (std::size_t axis = 0; axis < tile.outputs.size(); ++axis) {
        bytes *= std::min(tile.outputs[axis], operand.shape[axis]);
      }
      requests.push_back({bytes, operand.in_sram() ? 0 : kMapSlots, &operand != &output});
    }
    return requests;
  };
  return largest_tiles(shape, buffer_bytes);
}

StreamTiling tiling_of(const PoolWork& pool, int64_t buffer_bytes) {
  StreamShape shape{pool.output.shape, kernel_of(pool.pool.windows), {pool.input.order()}};
  const bool in_place =
      pool.input.in_sram() && std::ranges::none_of(pool.pool.windows, &Window::pads);
  shape.buffers = [&](const StreamTile& tile) {
    int64_t input_bytes = bytes_of(pool.input.type);
    for (std::size_t axis = 0; axis < shape.kernel.size(); ++axis) {
      const WindowTile along =
          pool_window(pool, axis, {0, tile.outputs[axis]}, {0, tile.taps[axis]});
      input_bytes = saturating_mul(input_bytes, along.read.count);
    }
    const int64_t outputs = element_count(tile.outputs);
    return std::vector<SlotRequest>{
        {input_bytes, in_place ? 0 : kMapSlots, !pool.input.in_sram()},
        {outputs * bytes_of(pool.partial_type()), tile.taps == shape.kernel ? 0 : 1, false},
        {outputs * bytes_of(pool.output.type), pool.output.in_sram() ? 0 : kMapSlots, false}};
  };
  return largest_tiles(shape, buffer_bytes);
}

// A result in SRAM needs no slots, but its tiles still let the next step start early.
StreamTiling tiling_of(const CopyWork& copy, const CopyWork::Piece& piece, int64_t buffer_bytes) {
  StreamShape shape{.kernel = kernel_of(copy.windows), .orders = {piece.input.order()}};
  for (std::size_t axis = 0; axis < copy.windows.size(); ++axis) {
    shape.outputs.push_back(piece.output.shape[axis] / shape.kernel[axis]);
  }
  shape.buffers = [&](const StreamTile& tile) {
    const int64_t elements = element_count(tile.outputs) * element_count(tile.taps);
    return std::vector<SlotRequest>{{elements * bytes_of(piece.output.type), kCopySlots}};
  };
  StreamTiling tiling = largest_tiles(shape, buffer_bytes);
  if (piece.output.in_sram()) tiling.buffers[0].count = 0;
  return tiling;
}

StreamTiling tiling_of(const LookupWork& lookup, int64_t buffer_bytes) {
  const View& output = lookup.output;
  StreamShape shape{output.shape, Shape(output.shape.size(), 1), {output.order()}};
  shape.buffers = [&](const StreamTile& tile) {
    return std::vector<SlotRequest>{
        {tile.outputs[lookup.axis] * bytes_of(lookup.indices.type),
         lookup.indices.in_sram() ? 0 : kMapSlots},
        {element_count(tile.outputs) * bytes_of(output.type), kCopySlots}};
  };
  StreamTiling tiling = largest_tiles(shape, buffer_bytes);
  if (output.in_sram()) tiling.buffers[kLookupOutput].count = 0;
  return tiling;
}

StreamTiling tiling_of(const OverwriteWork& work, int64_t buffer_bytes) {
  const View& rows = work.rows;
  StreamShape shape{rows.shape, Shape(rows.shape.size(), 1), {rows.order()}};
  shape.buffers = [&](const StreamTile& tile) {
    return std::vector<SlotRequest>{
        {work.start.bytes(), work.start.in_sram() ? 0 : 1},
        {element_count(tile.outputs) * bytes_of(rows.type), rows.in_sram() ? 0 : kCopySlots}};
  };
  return largest_tiles(shape, buffer_bytes);
}

StreamTiling tiling_of(const SortWork& sort, int64_t buffer_bytes) {
  StreamShape shape{sort.input.shape, Shape(sort.input.shape.size(), 1), {sort.input.order()}};
  shape.outputs[sort.sort.axis] = 1;
  shape.buffers = [&](const StreamTile& tile) {
    const auto request = [&](const View& view) {
      const int64_t row_bytes = view.shape[sort.sort.axis] * bytes_of(view.type);
      return SlotRequest{element_count(tile.outputs) * row_bytes, view.in_sram() ? 0 : kMapSlots};
    };
    return std::vector{request(sort.input), request(sort.output)};
  };
  return largest_tiles(shape, buffer_bytes);
}

StreamTiling tiling_of(const ResampleWork& work, int64_t buffer_bytes) {
  StreamShape shape{work.output.shape, Shape(work.output.shape.size(), 1), {work.input.order()}};
  for (const auto& stage : work.stages) shape.kernel[stage.filter->axis] = stage.filter->taps;
  shape.buffers = [&](const StreamTile& tile) {
    const auto bytes_before = [&](std::size_t stage, ElementType type) {
      return saturating_mul(element_count(source_shape(work, tile, stage)), bytes_of(type));
    };
    const std::size_t stages = work.stages.size();
    std::vector<SlotRequest> requests{
        {bytes_before(0, work.input.type), work.input.in_sram() ? 0 : kMapSlots},
        {bytes_before(stages, work.output.type), work.output.in_sram() ? 0 : kMapSlots}};
    for (std::size_t i = 0; i < stages; ++i) {
      const int64_t axis = work.stages[i].filter->axis;
      const bool weighs = work.stages[i].weights.has_value();
      requests.push_back({tile.outputs[axis] * tile.taps[axis] * bytes_of(ElementType::fp32),
                          weighs ? kMapSlots : 0});
      requests.push_back(
          {bytes_before(i + 1, work.partial_type()), weighs || i + 1 < stages ? 1 : 0});
    }
    if (work.picks_in_loads()) {
      requests[kResampleInput].count = 0;
      if (stages > 1) requests[sums_buffer(0)].count = kMapSlots;
      if (stages == 1 && !work.output.in_sram()) requests[kResampleOutput].count = kCopySlots;
    }
    return requests;
  };
  return largest_tiles(shape, buffer_bytes);
}

std::vector<StreamTiling> tilings_of(const Work& work, int64_t buffer_bytes) {
  std::vector<StreamTiling> tilings;
  std::visit(
      Overloaded{[](const ConvWork&) { throw InternalFault("a Conv is no stream"); },
                 [&](const CopyWork& copy) {
                   for (const CopyWork::Piece& piece : copy.pieces)
                     tilings.push_back(tiling_of(copy, piece, buffer_bytes));
                 },
                 [&](const auto& other) { tilings.push_back(tiling_of(other, buffer_bytes)); }},
      work);
  return tilings;
}

std::vector<SlotRequest> buffers_of(std::span<const StreamTiling> tilings) {
  return std::ranges::max_element(
             tilings, {}, [](const StreamTiling& tiling) { return total_bytes(tiling.buffers); })
      ->buffers;
}

isa::Sort sort_of(const SortWork& work, const View& input, const View& output) {
  const int64_t axis = work.sort.axis;
  AxisOrder loops = work.input.order();
  std::erase(loops, axis);
  isa::Sort sort{permuted(input.shape, loops), input.shape[axis], work.sort.ranking};
  loops.push_back(axis);
  sort.input = input.operand(loops);
  sort.output = output.operand(loops);
  return sort;
}

// The vector unit takes any stride, so slicing only saves the memory's time.
WindowTile pool_window(const PoolWork& pool, std::size_t axis, Range outputs, Range taps) {
  const Window& window = pool.pool.windows[axis];
  return window_tile(window, outputs, taps, window.has_large_stride() && !pool.input.in_sram());
}

void aim_at_taps(isa::Reduce& reduce, const PoolWork& pool, const View& tile,
                 std::span<const WindowTile> windows, const Shape& taps) {
  const AxisOrder loops = pool.output.order();
  reduce.input = tile.operand(loops);
  reduce.input.quantization = pool.pool.quantized.inputs[0];
  for (std::size_t loop = 0; loop < loops.size(); ++loop) {
    reduce.input.pitches[loop] *= windows[loops[loop]].stride;
  }
  reduce.window.clear();
  for (std::size_t axis = 0; axis < taps.size(); ++axis) {
    if (pool.pool.windows[axis].kernel == 1 && axis + 1 < taps.size()) continue;
    reduce.window.push_back(taps[axis]);
    reduce.input.pitches.push_back(tile.pitches[axis] * windows[axis].dilation);
  }
}

}  // namespace stridesim::compiler
