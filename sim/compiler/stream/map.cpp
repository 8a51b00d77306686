#include "compiler/stream/steps.hpp"
#include "compiler/stream/tile.hpp"
#include "compiler/tile_slots.hpp"

namespace stridesim::compiler {
namespace {

constexpr int64_t kMapBuffers = 2;

/// The part of a broadcast operand that goes with a tile of the output.
std::vector<Range> box_in(const View& operand, std::vector<Range> box) {
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    if (operand.shape[axis] == 1) box[axis] = {0, 1};
  }
  return box;
}

std::vector<SlotRequest> requests_for(const std::vector<View>& operands, const Shape& tile) {
  std::vector<SlotRequest> requests;
  for (const View& operand : operands) {
    int64_t bytes = bytes_of(operand.type);
    for (std::size_t axis = 0; axis < tile.size(); ++axis) {
      bytes *= std::min(tile[axis], operand.shape[axis]);
    }
    requests.push_back({bytes, operand.in_sram() ? 0 : kMapBuffers});
  }
  return requests;
}

Shape choose_tile(Assembler& assembler, const std::vector<View>& operands) {
  const View& output = operands.back();
  StreamShape shape{.outputs = output.shape, .kernel = Shape(output.shape.size(), 1)};
  for (const View& operand : operands) {
    if (operand.shape == output.shape) shape.orders.push_back(operand.order());
  }
  shape.buffer_bytes = [&](const StreamTile& tile) {
    return total_bytes(requests_for(operands, tile.outputs));
  };
  return choose_stream_tile(shape, assembler).outputs;
}

/// A tile keeps its tensor's layout, so the DMA moves long runs and the vector unit reorders.
View input_tile(Assembler& assembler, const View& input, const std::vector<Range>& box,
                TileSlots& slots) {
  View part = input.part(box);
  if (input.in_sram()) return part;
  const TileSlots::Claim slot = slots.claim(part.address);
  View tile = part.buffered_at(slot.address);
  if (!slot.loaded) assembler.fetch(input, TileRead::of(box), tile, isa::Role::input);
  return tile;
}

}  // namespace

void emit_map(Assembler& assembler, const graph::Elementwise& step, const std::vector<View>& inputs,
              const View& output) {
  const std::size_t rank = output.shape.size();
  std::vector<View> operands;
  operands.reserve(inputs.size() + 1);
  for (const View& input : inputs) operands.push_back(input.with_rank(rank));
  operands.push_back(output);

  const Shape tile = choose_tile(assembler, operands);
  std::vector<TileSlots> slots = place_slots(assembler.sram(), requests_for(operands, tile));
  const AxisOrder loops = output.order();
  for_each_tile(output.shape, tile, loops, [&](const std::vector<Range>& box) {
    isa::Map map{step.function, step.alpha, step.beta, permuted(shape_of(box), loops)};
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const View& input = operands[i];
      map.inputs.push_back(
          input_tile(assembler, input, box_in(input, box), slots[i]).operand(loops));
      map.inputs.back().quantization = step.quantized.inputs[i];
    }
    write_tile(assembler, output.part(box), slots.back(), isa::Role::output,
               [&](const View& result) {
                 map.output = result.operand(loops);
                 map.output.quantization = step.quantized.output;
                 assembler.emit(std::move(map));
               });
  });
}

}  // namespace stridesim::compiler
