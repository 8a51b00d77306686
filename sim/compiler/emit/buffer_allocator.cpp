#include "compiler/emit/buffer_allocator.hpp"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

#include "base/error.hpp"
#include "compiler/emit/slot_packer.hpp"

namespace stridesim::compiler {
namespace {

/// Uses count alike if they are about as long before the step's end, which keeps stretches few.
int64_t rounded_up(int64_t tick, int64_t end) {
  return end - static_cast<int64_t>(std::bit_floor(static_cast<std::uint64_t>(end - tick)));
}

/// The buffers that loads fill come in the order of their need. A step soon needs all of a small
/// buffer, but only the first slots of its largest.
std::vector<std::size_t> placing_order(std::span<const SlotRequest> requests) {
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (requests[i].bytes() > 0) order.push_back(i);
  }
  std::ranges::stable_sort(order, {}, [&](std::size_t i) {
    return std::tuple(requests[i].is_loaded, requests[i].member, requests[i].bytes());
  });
  return order;
}

}  // namespace

void BufferAllocator::begin_step(Range room, Range preferred, std::vector<Range> tensors) {
  note_uses();
  previous_begun_ = std::exchange(step_begun_, clock_);
  room_ = room;
  preferred_ = preferred;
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
  const std::vector<std::size_t> order = placing_order(requests);
  std::vector<SlotRequest> ordered;
  ordered.reserve(order.size());
  for (const std::size_t i : order) ordered.push_back(requests[i]);
  SlotPacker packer(bytes_ <= preferred_.count ? preferred_ : room_, ordered, last_uses_.edges());

  buffers_.assign(requests.size(), {{}, clock_});
  for (const std::size_t i : order) {
    // What a unit writes needs only to be clear of the step before, and leaves the oldest to loads.
    const auto rank = [&](Range place) {
      const int64_t tick = last_uses_.of(place);
      return requests[i].is_loaded || tick > previous_begun_ ? tick : -tick;
    };
    std::vector<TileSlots::Slot> slots;
    for (const Range place : packer.place_next(rank)) slots.push_back({place});
    buffers_[i] = {std::move(slots), clock_};
  }
  return buffers_;
}

}  // namespace stridesim::compiler
