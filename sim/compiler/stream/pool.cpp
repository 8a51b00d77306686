#include <limits>

#include "compiler/stream/steps.hpp"
#include "compiler/stream/tile.hpp"
#include "compiler/tile_slots.hpp"

namespace stridesim::compiler {
namespace {

float lowest_value(ElementType type) {
  if (is_float(type)) return -std::numeric_limits<float>::infinity();
  if (type == ElementType::int8) return std::numeric_limits<std::int8_t>::lowest();
  return bytes_of(type) == 1 ? 0 : static_cast<float>(std::numeric_limits<std::int32_t>::lowest());
}

class PoolEmitter {
 public:
  PoolEmitter(Assembler& assembler, const graph::Pool& pool, const View& input, const View& output)
      : assembler_(assembler),
        pool_(pool),
        input_(input),
        output_(output),
        kernel_(kernel_of(pool.windows)),
        loops_(output.order()) {}

  void emit() {
    const auto buffer_bytes = [&](const StreamTile& tile) { return total_bytes(requests(tile)); };
    const StreamTile tile =
        choose_stream_tile({output_.shape, kernel_, {input_.order()}, buffer_bytes}, assembler_);
    slots_ = place_slots(assembler_.sram(), requests(tile));
    for_each_tile(output_.shape, tile.outputs, loops_, [&](const std::vector<Range>& box) {
      write_tile(assembler_, output_.part(box), slots_[kOutput], isa::Role::output,
                 [&](const View& result) { reduce_windows(box, tile.taps, result); });
    });
  }

 private:
  enum Buffer { kInput, kPartial, kOutput };

  // The vector unit takes any stride, so slicing only saves the memory's time.
  WindowTile along(std::size_t axis, Range outputs, Range taps) const {
    const Window& window = pool_.windows[axis];
    const bool sliced = window.has_large_stride() && !input_.in_sram();
    return window_tile(window, outputs, taps, sliced);
  }

  std::vector<SlotRequest> requests(const StreamTile& tile) const {
    int64_t input_bytes = bytes_of(input_.type);
    for (std::size_t axis = 0; axis < kernel_.size(); ++axis) {
      const AxisRead read = along(axis, {0, tile.outputs[axis]}, {0, tile.taps[axis]}).read;
      input_bytes = saturating_mul(input_bytes, read.count);
    }
    const bool in_place = input_.in_sram() && std::ranges::none_of(pool_.windows, &Window::pads);
    const int64_t outputs = element_count(tile.outputs);
    return {{input_bytes, in_place ? 0 : 2},
            {outputs * bytes_of(ElementType::fp32), tile.taps == kernel_ ? 0 : 1},
            {outputs * bytes_of(output_.type), output_.in_sram() ? 0 : 2}};
  }

  void reduce_windows(const std::vector<Range>& box, const Shape& taps, const View& result) {
    int64_t parts_left = tile_count(kernel_, taps);
    const int64_t address = parts_left > 1 ? slots_[kPartial].next() : 0;
    const isa::Operand partial =
        View::packed(isa::Space::sram, address, ElementType::fp32, result.shape, loops_)
            .operand(loops_);
    isa::Reduce reduce{pool_.reduction, permuted(result.shape, loops_)};
    for_each_tile(kernel_, taps, row_major(taps.size()), [&](const std::vector<Range>& part) {
      read_input(box, part, reduce);
      const bool last = --parts_left == 0;
      reduce.divisor = last ? pool_.divisor : 1;
      reduce.output = last ? result.operand(loops_) : partial;
      if (last) reduce.output.quantization = pool_.quantized.output;
      assembler_.emit(reduce);
      reduce.partial = partial;
    });
  }

  float padding() const {
    if (pool_.reduction == Reduction::max) return lowest_value(input_.type);
    return static_cast<float>(pool_.quantized.inputs[0].value_or(Quantization{}).zero_point);
  }

  /// Fetches the taps if need be, and points `reduce` at them.
  void read_input(const std::vector<Range>& box, const std::vector<Range>& taps,
                  isa::Reduce& reduce) {
    std::vector<WindowTile> windows;
    TileRead read{.fill = padding()};
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
      windows.push_back(along(axis, box[axis], taps[axis]));
      read.axes.push_back(windows.back().read);
    }
    std::optional<View> tile = input_.in_sram() ? read.in_place(input_) : std::nullopt;
    if (!tile) {
      tile = input_.buffered_at(slots_[kInput].next(), read.shape());
      assembler_.fetch(input_, read, *tile, isa::Role::input);
    }

    reduce.input = tile->operand(loops_);
    reduce.input.quantization = pool_.quantized.inputs[0];
    for (std::size_t loop = 0; loop < loops_.size(); ++loop) {
      reduce.input.pitches[loop] *= windows[loops_[loop]].stride;
    }
    reduce.window.clear();
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
      if (kernel_[axis] == 1 && axis + 1 < box.size()) continue;
      reduce.window.push_back(taps[axis].count);
      reduce.input.pitches.push_back(tile->pitches[axis] * windows[axis].dilation);
    }
  }

  Assembler& assembler_;
  const graph::Pool& pool_;
  const View& input_;
  const View& output_;
  Shape kernel_;
  AxisOrder loops_;
  std::vector<TileSlots> slots_;
};

}  // namespace

void emit_pool(Assembler& assembler, const graph::Pool& pool, const View& input,
               const View& output) {
  PoolEmitter(assembler, pool, input, output).emit();
}

}  // namespace stridesim::compiler
