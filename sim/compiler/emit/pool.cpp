#include <limits>

#include "compiler/emit/streams.hpp"

namespace stridesim::compiler {
namespace {

class PoolEmitter {
 public:
  PoolEmitter(Assembler& assembler, const PoolWork& work, std::span<TileSlots> slots)
      : assembler_(assembler),
        work_(work),
        pool_(work.pool),
        input_(work.input),
        output_(work.output),
        kernel_(kernel_of(pool_.windows)),
        loops_(output_.order()),
        slots_(slots) {}

  void emit(const Region& region, const StreamTile& tile) {
    for_each_tile(output_.shape, region, tile.outputs, loops_, [&](const std::vector<Range>& box) {
      write_tile(assembler_, output_.part(box), slots_[kPoolOutput], isa::Role::output,
                 [&](const View& result) { reduce_windows(box, tile.taps, result); });
    });
  }

 private:
  void reduce_windows(const std::vector<Range>& box, const Shape& taps, const View& result) {
    int64_t parts_left = tile_count(kernel_, taps);
    const int64_t address = parts_left > 1 ? slots_[kPoolPartial].next() : 0;
    const isa::Operand partial =
        View::packed(isa::Space::sram, address, work_.partial_type(), result.shape, loops_)
            .operand(loops_);
    isa::Reduce reduce{pool_.reduction, permuted(result.shape, loops_)};
    for_each_tile(kernel_, taps, row_major(taps.size()), [&](const std::vector<Range>& part) {
      read_input(box, part, reduce);
      const bool last = --parts_left == 0;
      reduce.divisor = last ? pool_.divisor : 1;
      reduce.output = last ? result.operand(loops_) : partial;
      if (last) reduce.output.quantization = pool_.quantized.output;
      if (pool_.quantized.fixed_point)
        reduce.fixed_point = last ? *pool_.quantized.fixed_point : FixedPoint{};
      assembler_.emit(reduce);
      reduce.partial = partial;
    });
  }

  float padding() const {
    // The pad unit saturates it to the input's type.
    if (pool_.reduction != Reduction::sum)
      return static_cast<float>(neutral_value(pool_.reduction));
    return static_cast<float>(pool_.quantized.inputs[0].value_or(Quantization{}).zero_point);
  }

  /// Fetches the taps if need be, and points `reduce` at them.
  void read_input(const std::vector<Range>& box, const std::vector<Range>& taps,
                  isa::Reduce& reduce) {
    std::vector<WindowTile> windows;
    TileRead read{.fill = padding()};
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
      windows.push_back(pool_window(work_, axis, box[axis], taps[axis]));
      read.axes.push_back(windows.back().read);
    }
    std::optional<View> tile = input_.in_sram() ? read.in_place(input_) : std::nullopt;
    if (!tile) {
      tile = input_.buffered_at(slots_[kPoolInput].next(), read.shape());
      assembler_.fetch(input_, read, *tile, isa::Role::input);
    }
    aim_at_taps(reduce, work_, *tile, windows, shape_of(taps));
  }

  Assembler& assembler_;
  const PoolWork& work_;
  const graph::Pool& pool_;
  const View& input_;
  const View& output_;
  Shape kernel_;
  AxisOrder loops_;
  std::span<TileSlots> slots_;
};

}  // namespace

void emit_stream(Assembler& assembler, const PoolWork& work, const StreamPart& part) {
  PoolEmitter(assembler, work, part.slots).emit(part.region, part.tilings[0].tile);
}

}  // namespace stridesim::compiler
