#include "compiler/emit/split.hpp"

#include "compiler/emit/step.hpp"

namespace stridesim::compiler {
namespace {

using schedule::SplitBy;

/// Calls `visit` with the rows that lie in each image.
void for_each_image(const Cut& cut, Range rows, const std::function<void(Range)>& visit) {
  while (rows.count > 0) {
    const int64_t count = std::min(rows.count, cut.image_rows - rows.first % cut.image_rows);
    visit({rows.first, count});
    rows = {rows.first + count, rows.count - count};
  }
}

/// Some rows of one image, in the layout that their tensor has in SRAM.
View rows_of(const Cut& cut, const Reach& reach, Range rows) {
  View view = reach.view;
  view.address = cut.begin(reach, rows.first);
  for (const Cut::ImageAxis& image : cut.image_axes) view.shape[image.axis] = 1;
  view.shape[cut.axis.value()] = reach.last_position((rows.end() - 1) % cut.image_rows) + 1 -
                                 reach.first_position(rows.first % cut.image_rows);
  return view;
}

class SplitEmitter {
 public:
  SplitEmitter(std::span<CoreEmitter> cores, Shares& shares, const GroupMember& member,
               const Places& places)
      : cores_(cores),
        shares_(shares),
        step_(member.step),
        scheduled_(member.scheduled),
        places_(places) {}

  void emit_share(int64_t core) {
    const SplitBy by = scheduled_.split.by;
    const Range share = shares_.share(step_, by, core);
    if (share.count == 0) return;
    Assembler& assembler = cores_[core].assembler;
    const Work work = placed(step_.work, [&](StorageId id) { return place_on(core, id); });
    const StepEmitter emitter(assembler, shares_.part_of(step_, work, by), scheduled_.plan);
    const std::span<TileSlots> slots = cores_[core].buffers.place(emitter.buffers());
    if (by == SplitBy::filters) {
      const Work own = with_columns(std::get<ConvWork>(work), share);
      emitter.add_weights(own);
      return emitter.emit(own, {}, slots);
    }
    if (core == 0) emitter.add_weights(work);
    const Cut& cut = shares_.cut(step_);
    assembler.writer().with_mirror(mirror_on(core), [&] {
      for_each_image(cut, share, [&](Range rows) { emitter.emit(work, cut.region(rows), slots); });
    });
  }

  /// The rows that a neighbour's windows need go through the tensor's room in memory.
  void exchange_halos() {
    if (!is_spread(step_.result)) return;
    const std::vector<Halo> halos = shares_.halos(step_);
    std::map<std::pair<const Reach*, int64_t>, int64_t> stored_until;
    std::vector<Halo> in_order = halos;
    std::ranges::stable_sort(in_order, {}, [](const Halo& halo) { return halo.rows.first; });
    for (const Halo& halo : in_order) {
      int64_t& end = stored_until[{halo.reach, halo.maker}];
      const int64_t first = std::max(end, halo.rows.first);
      end = std::max(end, halo.rows.end());
      copy(halo.maker, *halo.reach, {first, end - first}, /*stores=*/true);
    }
    cores_[0].assembler.writer().exchange();
    for (const Halo& halo : halos) copy(halo.reader, *halo.reach, halo.rows, /*stores=*/false);
  }

 private:
  bool is_spread(StorageId id) const { return places_.of(id).space == isa::Space::sram; }

  Place place_on(int64_t core, StorageId id) const {
    Place place = places_.of(id);
    if (is_spread(id)) place.address -= shares_.spread(id)->held[core].first;
    return place;
  }

  std::optional<isa::Mirror> mirror_on(int64_t core) const {
    if (!is_spread(step_.result)) return std::nullopt;
    const Range held = shares_.spread(step_.result)->held[core];
    return isa::Mirror{.sram_address = places_.of(step_.result).address,
                       .bytes = held.count,
                       .memory_address = places_.in_memory[step_.result] + held.first};
  }

  void copy(int64_t core, const Reach& reach, Range rows, bool stores) {
    const Cut& cut = shares_.cut(step_);
    Assembler& assembler = cores_[core].assembler;
    for_each_image(cut, rows, [&](Range some) {
      const View view = rows_of(cut, reach, some);
      const View on_chip = view.placed(place_on(core, step_.result));
      const View in_memory = view.placed({isa::Space::memory, places_.in_memory[step_.result]});
      if (stores) return assembler.store(on_chip, in_memory, isa::Role::output);
      assembler.fetch(in_memory, TileRead::whole(view.shape), on_chip, isa::Role::input);
    });
  }

  std::span<CoreEmitter> cores_;
  Shares& shares_;
  const Step& step_;
  const schedule::Step& scheduled_;
  const Places& places_;
};

}  // namespace

void emit_split(std::span<CoreEmitter> cores, Shares& shares, const GroupMember& member,
                const Places& places) {
  SplitEmitter emitter(cores, shares, member, places);
  for (int64_t core = 0; core < std::ssize(cores); ++core) {
    cores[core].assembler.set_layer(member.layer);
    emitter.emit_share(core);
  }
  emitter.exchange_halos();
}

}  // namespace stridesim::compiler
