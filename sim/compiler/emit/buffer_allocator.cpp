#include "compiler/emit/buffer_allocator.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/error.hpp"

namespace stridesim::compiler {
namespace {

constexpr int64_t kSplitsTried = 32;

/// Uses count alike if they are about as long before the step's end, which keeps stretches few.
int64_t rounded_up(int64_t tick, int64_t end) {
  return end - static_cast<int64_t>(std::bit_floor(static_cast<std::uint64_t>(end - tick)));
}

void add_slots(std::vector<TileSlots::Slot>& slots, int64_t address, const SlotRequest& request) {
  const int64_t bytes = sram_aligned(request.tile_bytes);
  for (int64_t i = 0; bytes > 0 && i < request.count; ++i) {
    slots.push_back({{address + i * bytes, bytes}});
  }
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
  last_uses_.forget_old();
}

std::span<TileSlots> BufferAllocator::place(std::span<const SlotRequest> requests) {
  bytes_ = total_bytes(requests);
  ensure(bytes_ <= room_.count, "a step's buffers do not fit the SRAM");
  const Range window = last_uses_.oldest(room_, bytes_);
  const SlotRequest& first = requests.front();
  const SlotRequest below{first.tile_bytes, cheapest_split(window, first)};
  const Range block{window.first + below.bytes(), bytes_ - first.bytes()};

  std::vector<TileSlots::Slot> slots;
  add_slots(slots, window.first, below);
  add_slots(slots, block.end(), {first.tile_bytes, first.count - below.count});
  buffers_.push_back(in_order_of_age(std::move(slots)));

  const int64_t half = block.count / 2;
  const bool upward = last_uses_.of({block.first, half}) <= last_uses_.of({block.end() - half, half});
  int64_t offset = 0;
  for (const SlotRequest& request : requests.subspan(1)) {
    slots = {};
    add_slots(slots, upward ? block.first + offset : block.end() - offset - request.bytes(), request);
    buffers_.push_back(in_order_of_age(std::move(slots)));
    offset += request.bytes();
  }
  return buffers_;
}

/// How many slots of the first buffer go below the others, so that those others and one slot
/// beside them are free soonest.
int64_t BufferAllocator::cheapest_split(Range window, const SlotRequest& first) const {
  if (first.bytes() == 0) return 0;
  const int64_t slot_bytes = sram_aligned(first.tile_bytes);
  const int64_t early_bytes = window.count - first.bytes() + slot_bytes;
  const int64_t tries = std::min(kSplitsTried, first.count);
  const auto age_at = [&](int64_t split) {
    return last_uses_.of({window.first + split * slot_bytes, early_bytes});
  };
  int64_t best = 0;
  for (int64_t i = 1; i < tries; ++i) {
    const int64_t split = i * (first.count - 1) / (tries - 1);
    if (age_at(split) < age_at(best)) best = split;
  }
  const Range early{window.first + best * slot_bytes, early_bytes};
  const bool low_end_is_older = last_uses_.of({early.first, slot_bytes}) <=
                                last_uses_.of({early.end() - slot_bytes, slot_bytes});
  return low_end_is_older ? best + 1 : best;
}

TileSlots BufferAllocator::in_order_of_age(std::vector<TileSlots::Slot> slots) {
  for (TileSlots::Slot& slot : slots) slot.last_use = last_uses_.of(slot.place).latest;
  std::ranges::stable_sort(slots, {}, &TileSlots::Slot::last_use);
  for (TileSlots::Slot& slot : slots) slot.last_use = -1;
  return {std::move(slots), clock_};
}

}  // namespace stridesim::compiler
