#include "compiler/stream/steps.hpp"
#include "compiler/stream/tile.hpp"
#include "compiler/tile_slots.hpp"

namespace stridesim::compiler {
namespace {

// One each for the load under way, the store under way, and the memory's latency between them.
constexpr int64_t kCopyBuffers = 3;

}  // namespace

void emit_copy(Assembler& assembler, const std::vector<Window>& windows, float fill,
               const View& input, const View& output, isa::Role role) {
  const std::size_t rank = windows.size();
  const auto requests = [&](const StreamTile& tile) {
    const int64_t elements = element_count(tile.outputs) * element_count(tile.taps);
    return std::vector<SlotRequest>{{elements * bytes_of(output.type), kCopyBuffers}};
  };
  StreamShape shape{.kernel = kernel_of(windows), .orders = {input.order()}};
  for (std::size_t axis = 0; axis < rank; ++axis) {
    shape.outputs.push_back(output.shape[axis] / shape.kernel[axis]);
  }
  shape.buffer_bytes = [&](const StreamTile& tile) { return total_bytes(requests(tile)); };
  const StreamTile tile = choose_stream_tile(shape, assembler);
  TileSlots slots =
      output.in_sram() ? TileSlots() : place_slots(assembler.sram(), requests(tile))[0];

  const auto copy_tile = [&](const std::vector<Range>& outputs, const std::vector<Range>& taps) {
    TileRead read{.fill = fill};
    std::vector<Range> box;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      const Window& window = windows[axis];
      read.axes.push_back(window_tile(window, outputs[axis], taps[axis], /*sliced=*/true).read);
      box.push_back(
          {outputs[axis].first * window.kernel + taps[axis].first, read.axes.back().count});
    }
    const std::optional<View> part = read.in_place(input);
    if (part && input.in_sram() && !output.in_sram()) {
      return assembler.store(*part, output.part(box), role);
    }
    write_tile(assembler, output.part(box), slots, role,
               [&](const View& target) { assembler.fetch(input, read, target, role); });
  };
  for_each_tile(shape.outputs, tile.outputs, output.order(),
                [&](const std::vector<Range>& outputs) {
                  for_each_tile(shape.kernel, tile.taps, row_major(rank),
                                [&](const std::vector<Range>& taps) { copy_tile(outputs, taps); });
                });
}

void emit_copy(Assembler& assembler, const View& input, const View& output) {
  emit_copy(assembler, std::vector<Window>(input.shape.size()), 0, input, output, isa::Role::input);
}

void emit_gather(Assembler& assembler, const graph::Gather& gather, const View& input,
                 const View& output) {
  const std::vector<int64_t>& indices = gather.indices;
  for (int64_t first = 0, end = 1; first < std::ssize(indices); first = end++) {
    const int64_t step = end < std::ssize(indices) ? indices[end] - indices[first] : 0;
    while (step >= 0 && end < std::ssize(indices) && indices[end] - indices[end - 1] == step) ++end;
    emit_copy(assembler, input.every(gather.axis, indices[first], step, end - first),
              output.every(gather.axis, first, 1, end - first));
  }
}

}  // namespace stridesim::compiler
