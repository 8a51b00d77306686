#include "compiler/emit/streams.hpp"

namespace stridesim::compiler {
namespace {

/// The part of a broadcast operand that goes with a tile of the output.
std::vector<Range> box_in(const View& operand, std::vector<Range> box) {
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    if (operand.shape[axis] == 1) box[axis] = {0, 1};
  }
  return box;
}

}  // namespace

void emit_stream(Assembler& assembler, const MapWork& work, const StreamPart& part) {
  const graph::Elementwise& step = work.step;
  const std::vector<View>& operands = work.operands;
  const View& output = operands.back();
  const StreamTiling& tiling = part.tilings[0];
  const std::span<TileSlots> slots = part.slots;
  const AxisOrder loops = output.order();
  for (std::size_t i = 0; i + 1 < operands.size(); ++i) {
    // A tile is known by its address, which another region may cut to another size.
    if (!part.region.empty() && operands[i].shape[part.region[0].first] > 1)
      slots[i].forget_tiles();
  }
  for_each_tile(
      output.shape, part.region, tiling.tile.outputs, loops, [&](const std::vector<Range>& box) {
        isa::Map map{step.function, step.alpha, step.beta, permuted(shape_of(box), loops)};
        map.grid = step.grid;
        map.clamp = step.clamp;
        map.fixed_point = step.quantized.fixed_point;
        for (std::size_t i = 0; i + 1 < operands.size(); ++i) {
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
