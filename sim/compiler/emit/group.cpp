#include "compiler/emit/group.hpp"

#include <deque>

#include "compiler/emit/step.hpp"
#include "compiler/steps/rounds.hpp"

namespace stridesim::compiler {
namespace {

class GroupEmitter {
 public:
  GroupEmitter(Assembler& assembler, const Outline& outline, std::span<const GroupMember> members,
               int64_t stripes, const Places& places)
      : assembler_(assembler),
        outline_(outline),
        members_(members),
        places_(places),
        rounds_(outline.storages, stripes) {
    for (const GroupMember& member : members)
      rounds_.add(member.step, cuts_.emplace_back(cut_of(member.step)));
    for (std::size_t i = 0; i < members.size(); ++i) {
      if (const auto ring = rounds_.ring_of(i, members[i].scheduled.result, members.size()))
        rings_[ring->storage] = {*ring};
    }
  }

  void place_buffers(BufferAllocator& buffers) {
    std::vector<SlotRequest> requests;
    for (std::size_t i = 0; i < members_.size(); ++i) {
      const Work work = placed(members_[i].step.work, [&](StorageId id) {
        return rings_.contains(id) ? Place{isa::Space::sram} : places_.of(id);
      });
      const int64_t rows = std::min(rounds_.stripe_rows(i), cuts_[i].image_rows);
      const StepEmitter& emitter =
          emitters_.emplace_back(assembler_, stripe_of(work, cuts_[i], rows),
                                 members_[i].scheduled.plan, cuts_[i].rows() / rows);
      emitter.add_weights(work);
      for (const SlotRequest& request : emitter.buffers())
        requests.emplace_back(request).member = i;
    }
    for (const auto& [id, buffer] : rings_)
      requests.push_back({buffer.ring.bytes(), 1, /*is_loaded=*/false});
    std::span<TileSlots> slots = buffers.place(requests);
    for (const StepEmitter& emitter : emitters_) {
      slots_.push_back(slots.first(emitter.buffers().size()));
      slots = slots.subspan(emitter.buffers().size());
    }
    for (auto& [id, buffer] : rings_) {
      buffer.slot = slots.data();
      slots = slots.subspan(1);
    }
  }

  void run() {
    int64_t rounds = 0;
    for (std::size_t i = 0; i < members_.size(); ++i)
      rounds = std::max(rounds, rounds_.rounds_of(i).end());
    for (int64_t round = 0; round < rounds; ++round) {
      for (std::size_t i = 0; i < members_.size(); ++i) {
        assembler_.set_layer(members_[i].layer);
        for (Range rows = rounds_.rows(i, round); rows.count > 0;) {
          const int64_t count = rows_in_one_piece(cuts_[i], rows);
          emit_rows(i, {rows.first, count});
          rows = {rows.first + count, rows.count - count};
        }
        store_finished(members_[i].step, round);
      }
    }
  }

 private:
  struct Buffer {
    Ring ring;
    TileSlots* slot = nullptr;

    /// Where byte 0 of the tensor would be, for the bytes of one lap to be where they are.
    int64_t origin(int64_t lap) const {
      return slot->next() + ring.lead_bytes - lap * ring.lap_bytes;
    }
  };

  /// The lap in which a row ends; 0 for an operand that does not roll.
  int64_t lap_of(const Cut& cut, const Reach& reach, int64_t row) const {
    const auto buffer = rings_.find(reach.view.storage);
    return buffer == rings_.end() ? 0 : (cut.end(reach, row) - 1) / buffer->second.ring.lap_bytes;
  }

  /// The first of some rows that lie in one image, and in one lap of each buffer.
  int64_t rows_in_one_piece(const Cut& cut, Range rows) const {
    int64_t count = std::min(rows.count, cut.image_rows - rows.first % cut.image_rows);
    for (const Reach& reach : cut.reaches) {
      const int64_t lap = lap_of(cut, reach, rows.first);
      while (lap_of(cut, reach, rows.first + count - 1) != lap) --count;
    }
    return count;
  }

  void emit_rows(std::size_t member, Range rows) {
    const Cut& cut = cuts_[member];
    const Step& step = members_[member].step;
    auto reach = cut.reaches.begin();
    const Work work = placed(step.work, [&](StorageId id) -> Place {
      const Reach& own = *reach++;
      const auto buffer = rings_.find(id);
      if (buffer == rings_.end()) return places_.of(id);
      const int64_t lap = lap_of(cut, own, rows.first);
      copy_to_lead(cut, own, rows.first, buffer->second, lap);
      return {isa::Space::sram, buffer->second.origin(lap)};
    });
    assembler_.writer().with_mirror(
        mirror_of(step.result, lap_of(cut, cut.reaches.back(), rows.first)),
        [&] { emitters_[member].emit(work, cut.region(rows), slots_[member]); });
  }

  std::optional<isa::Mirror> mirror_of(StorageId id, int64_t lap) const {
    const auto buffer = rings_.find(id);
    if (buffer == rings_.end()) return places_.mirror_of(id, outline_);
    const Ring& ring = buffer->second.ring;
    if (ring.is_stored) return std::nullopt;
    return isa::Mirror{.sram_address = buffer->second.origin(0),
                       .bytes = ring.lap_bytes,
                       .memory_address = places_.in_memory[id] + lap * ring.lap_bytes};
  }

  /// Brings the positions under a row's window that lie in the lap before in front of this one.
  void copy_to_lead(const Cut& cut, const Reach& reach, int64_t row, const Buffer& buffer,
                    int64_t lap) {
    const int64_t missing_bytes = lap * buffer.ring.lap_bytes - cut.begin(reach, row);
    if (missing_bytes <= 0) return;
    View positions = reach.view;
    positions.address = cut.begin(reach, row);
    for (const Cut::ImageAxis& image : cut.image_axes) positions.shape[image.axis] = 1;
    positions.shape[cut.axis.value()] = ceil_div(missing_bytes, reach.pitch);
    assembler_.fetch(positions.placed({isa::Space::sram, buffer.origin(lap - 1)}),
                     TileRead::whole(positions.shape),
                     positions.placed({isa::Space::sram, buffer.origin(lap)}), isa::Role::input);
  }

  /// After the last of a tensor's writers has had its turn.
  void store_finished(const Step& step, int64_t round) {
    const auto buffer = rings_.find(step.result);
    if (buffer == rings_.end() || !buffer->second.ring.is_stored ||
        outline_.storages[step.result].last_write != step.time)
      return;
    const Ring& ring = buffer->second.ring;
    const int64_t end = rounds_.finished_bytes(ring, round);
    for (int64_t first = rounds_.finished_bytes(ring, round - 1); first < end;) {
      const int64_t lap = first / ring.lap_bytes;
      const int64_t count = std::min(end, (lap + 1) * ring.lap_bytes) - first;
      const View bytes = View::packed(isa::Space::memory, first, ElementType::uint8, {count}, {0});
      assembler_.store(bytes.placed({isa::Space::sram, buffer->second.origin(lap)}),
                       bytes.placed(places_.of(step.result)), isa::Role::output);
      first += count;
    }
  }

  Assembler& assembler_;
  const Outline& outline_;
  std::span<const GroupMember> members_;
  const Places& places_;
  Rounds rounds_;
  std::map<StorageId, Buffer> rings_;

  // By member.
  std::deque<Cut> cuts_;
  std::vector<StepEmitter> emitters_;
  std::vector<std::span<TileSlots>> slots_;
};

}  // namespace

std::optional<isa::Mirror> Places::mirror_of(StorageId id, const Outline& outline) const {
  const Place place = of(id);
  if (place.space != isa::Space::sram) return std::nullopt;
  return isa::Mirror{.sram_address = place.address,
                     .bytes = outline.storages[id].bytes,
                     .memory_address = in_memory[id]};
}

void emit_group(Assembler& assembler, BufferAllocator& buffers, const Outline& outline,
                std::span<const GroupMember> members, int64_t stripes, const Places& places) {
  GroupEmitter emitter(assembler, outline, members, stripes, places);
  emitter.place_buffers(buffers);
  emitter.run();
}

}  // namespace stridesim::compiler
