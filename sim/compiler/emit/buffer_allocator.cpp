#include "compiler/emit/buffer_allocator.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/error.hpp"

namespace stridesim::compiler {
namespace {

/// Uses count alike if they are about as long before the step's end, which keeps stretches few.
int64_t rounded_up(int64_t tick, int64_t end) {
  return end - static_cast<int64_t>(std::bit_floor(static_cast<std::uint64_t>(end - tick)));
}

/// Where the buffers after the first lie, side by side.
struct Block {
  Range place;
  bool upward = true;  ///< In their order.

  /// The `bytes` that follow the first `offset`.
  Range part(int64_t offset, int64_t bytes) const {
    return {upward ? place.first + offset : place.end() - offset - bytes, bytes};
  }
};

/// The block must leave room for whole cells on both sides. Its first `early_bytes` are loaded
/// early, and a load that waits holds up all those behind it, so their age counts twice.
Block place_block(Range room, int64_t bytes, int64_t early_bytes, int64_t cell_bytes,
                  const LastUses& uses) {
  const int64_t most_cells = (room.count - bytes) / cell_bytes;
  Block best{{room.first, bytes}};
  int64_t least = kLargest;
  const auto try_after = [&](int64_t cells, bool upward) {
    const int64_t below = std::clamp<int64_t>(cells, 0, most_cells) * cell_bytes;
    const Block block{{room.first + below, bytes}, upward};
    const int64_t age = uses.of(block.place) + uses.of(block.part(0, early_bytes));
    if (age >= least) return;
    least = age;
    best = block;
  };
  for (const int64_t edge : uses.edges()) {
    try_after(ceil_div(edge - room.first, cell_bytes), /*upward=*/true);
    try_after(floor_div(edge - bytes - room.first, cell_bytes), /*upward=*/false);
  }
  return best;
}

}  // namespace

void BufferAllocator::begin_step(Range room, std::vector<Range> tensors) {
  note_uses();
  room_ = room;
  tensors_ = std::move(tensors);
  buffers_.clear();
  bytes_ = 0;
}

void BufferAllocator::note_uses() {
  const int64_t end = ++clock_;
  for (const TileSlots& buffer : buffers_) {
    for (const TileSlots::Slot& slot : buffer.slots()) {
      if (slot.last_use >= 0) last_uses_.mark(slot.place, rounded_up(slot.last_use, end));
    }
  }
  for (const Range& tensor : tensors_) last_uses_.mark(tensor, end);
  last_uses_.coarsen(end);
}

std::span<TileSlots> BufferAllocator::place(std::span<const SlotRequest> requests) {
  bytes_ = total_bytes(requests);
  ensure(bytes_ <= room_.count, "a step's buffers do not fit the SRAM");
  const SlotRequest& first = requests.front();
  const std::span<const SlotRequest> others = requests.subspan(1);
  const auto next =
      std::ranges::find_if(others, [](const auto& other) { return other.bytes() > 0; });
  const int64_t cell_bytes = first.bytes() > 0 ? sram_aligned(first.tile_bytes) : kSramAlignment;
  const Block block = place_block(room_, bytes_ - first.bytes(),
                                  next == others.end() ? 0 : next->bytes(), cell_bytes, last_uses_);

  const std::array around{Range{room_.first, block.place.first - room_.first},
                          Range{block.place.end(), room_.end() - block.place.end()}};
  add_buffer(around, first);
  int64_t offset = 0;
  for (const SlotRequest& request : others) {
    add_buffer(std::array{block.part(offset, request.bytes())}, request);
    offset += request.bytes();
  }
  return buffers_;
}

void BufferAllocator::add_buffer(std::span<const Range> places, const SlotRequest& request) {
  std::vector<TileSlots::Slot> slots;
  if (request.bytes() > 0) {
    for (const Range cell :
         last_uses_.oldest_cells(places, sram_aligned(request.tile_bytes), request.count)) {
      slots.push_back({cell});
    }
  }
  buffers_.emplace_back(std::move(slots), clock_);
}

}  // namespace stridesim::compiler
