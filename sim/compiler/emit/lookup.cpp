// The steps whose addresses are data.

#include "compiler/emit/streams.hpp"

namespace stridesim::compiler {

void emit_stream(Assembler& assembler, const LookupWork& work, const StreamPart& part) {
  const StreamTiling& tiling = part.tilings[0];
  const std::span<TileSlots> slots = part.slots;
  const auto emit_tile = [&](const std::vector<Range>& box) {
    const Range turns = box[work.axis];
    const View list = input_tile(assembler, work.indices, {turns}, slots[kLookupIndices]);
    std::vector<Range> first_row = box;
    first_row[work.axis] = {0, 1};
    write_tile(assembler, work.output.part(box), slots[kLookupOutput], isa::Role::output,
               [&](const View& target) {
                 assembler.look_up(work.table.part(first_row), target,
                                   {.address = list.address,
                                    .type = list.type,
                                    .pitch = list.pitches[0],
                                    .count = turns.count,
                                    .rows = work.table.shape[work.axis],
                                    .source_pitch = work.table.pitches[work.axis],
                                    .target_pitch = target.pitches[work.axis],
                                    .first = turns.first});
               });
  };
  for_each_tile(work.output.shape, tiling.tile.outputs, work.output.order(), emit_tile);
}

void emit_stream(Assembler& assembler, const OverwriteWork& work, const StreamPart& part) {
  const View start = input_tile(assembler, work.start, {{0, 1}}, part.slots[kOverwriteStart]);
  const isa::Indices indices{.address = start.address,
                             .type = start.type,
                             .rows = work.output.shape[work.axis] - work.rows.shape[work.axis] + 1,
                             .target_pitch = work.output.pitches[work.axis]};
  for_each_tile(work.rows.shape, part.tilings[0].tile.outputs, work.rows.order(),
                [&](const std::vector<Range>& box) {
                  assembler.store_at(
                      input_tile(assembler, work.rows, box, part.slots[kOverwriteRows]),
                      work.output.part(box), indices);
                });
}

}  // namespace stridesim::compiler
