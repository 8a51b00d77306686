#include "compiler/steps/resample.hpp"

#include <utility>

#include "compiler/emit/streams.hpp"

namespace stridesim::compiler {
namespace {

class ResampleEmitter {
 public:
  ResampleEmitter(Assembler& assembler, const ResampleWork& work, const StreamPart& part)
      : assembler_(assembler), work_(work), slots_(part.slots), tile_(part.tilings[0].tile) {}

  void emit(const Region& region) {
    // A tile is known by its address, which another region may cut to another size.
    for (std::size_t stage = 0; stage < work_.stages.size(); ++stage) {
      if (!region.empty() && std::cmp_equal(work_.stages[stage].filter->axis, region[0].first))
        slots_[weights_buffer(stage)].forget_tiles();
    }
    const View& output = work_.output;
    for_each_tile(
        output.shape, region, tile_.outputs, output.order(), [&](const std::vector<Range>& box) {
          write_tile(assembler_, output.part(box), slots_[kResampleOutput], isa::Role::output,
                     [&](const View& target) { apply(work_.stages.size() - 1, box, target); });
        });
  }

 private:
  /// Makes a box of a stage's result, and for each part of its taps what the stages before must.
  void apply(std::size_t stage, const std::vector<Range>& box, const View& target) {
    const graph::Filter& filter = *work_.stages[stage].filter;
    const Range outputs = box[filter.axis];
    const bool has_own_sums = stage + 1 == work_.stages.size() && filter.taps > 1;
    StageTiles tiles{.sums = has_own_sums ? sums_of(stage, box) : target, .target = target};
    const Split parts{filter.taps, tile_.taps[filter.axis]};
    for (int64_t part = 0; part < parts.count(); ++part) {
      const Range taps = parts[part];
      std::vector<Range> read = box;
      read[filter.axis] = positions_under(filter, outputs, taps);
      tiles.source = source_of(stage, read);
      tiles.first_tap = taps.first;
      if (const std::optional<View>& weights = work_.stages[stage].weights) {
        tiles.weights =
            input_tile(assembler_, *weights, {outputs, taps}, slots_[weights_buffer(stage)]);
      }
      for (int64_t tap = taps.first; tap < taps.end(); ++tap) {
        for (const Stretch& stretch : stretches_of(filter, outputs, tap, read[filter.axis].first))
          emit_stretch(stage, tiles, tap, stretch);
      }
    }
  }

  void emit_stretch(std::size_t stage, const StageTiles& tiles, int64_t tap,
                    const Stretch& stretch) {
    const bool loads = stage == 0 && work_.picks_in_loads();
    if (!work_.moves && !loads) return assembler_.emit(map_of(work_, stage, tiles, tap, stretch));
    const auto [terms, result] = views_of(*work_.stages[stage].filter, tiles, tap, stretch);
    assembler_.fetch(terms, TileRead::whole(terms.shape), result, isa::Role::input);
  }

  View source_of(std::size_t stage, const std::vector<Range>& box) {
    if (stage > 0) {
      View made = sums_of(stage - 1, box);
      apply(stage - 1, box, made);
      return made;
    }
    if (work_.input.in_sram() || work_.picks_in_loads()) return work_.input.part(box);
    View tile = work_.input.buffered_at(slots_[kResampleInput].next(), shape_of(box));
    assembler_.fetch(work_.input, TileRead::of(box), tile, isa::Role::input);
    return tile;
  }

  View sums_of(std::size_t stage, const std::vector<Range>& box) {
    return View::packed(isa::Space::sram, slots_[sums_buffer(stage)].next(), work_.partial_type(),
                        shape_of(box), work_.output.order());
  }

  Assembler& assembler_;
  const ResampleWork& work_;
  std::span<TileSlots> slots_;
  const StreamTile& tile_;
};

}  // namespace

void emit_stream(Assembler& assembler, const ResampleWork& work, const StreamPart& part) {
  ResampleEmitter(assembler, work, part).emit(part.region);
}

}  // namespace stridesim::compiler
