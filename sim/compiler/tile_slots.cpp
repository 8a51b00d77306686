#include "compiler/tile_slots.hpp"

namespace stridesim::compiler {

TileSlots::TileSlots(int64_t address, SlotRequest request, bool downward)
    : address_(address),
      slot_bytes_(SramAllocator::aligned(request.tile_bytes)),
      tiles_(request.count, -1) {
  if (!downward) return;
  address_ += (request.count - 1) * slot_bytes_;
  slot_bytes_ = -slot_bytes_;
}

int64_t TileSlots::next() { return address_ + turn_++ % std::ssize(tiles_) * slot_bytes_; }

TileSlots::Claim TileSlots::claim(int64_t tile) {
  if (const auto held = addresses_.find(tile); held != addresses_.end()) {
    return {held->second, /*loaded=*/true};
  }
  int64_t& occupant = tiles_[turn_ % std::ssize(tiles_)];
  addresses_.erase(occupant);
  occupant = tile;
  return {addresses_[tile] = next(), /*loaded=*/false};
}

std::vector<TileSlots> place_slots(SramAllocator& sram, std::span<const SlotRequest> requests) {
  std::vector<int64_t> sizes;
  sizes.reserve(requests.size());
  for (const SlotRequest& request : requests) sizes.push_back(request.bytes());
  const SramAllocator::Buffers buffers = sram.place_buffers(sizes);
  // Slots go the same way as the buffers, so that the first is the furthest from the step before.
  std::vector<TileSlots> slots;
  slots.reserve(requests.size());
  for (std::size_t i = 0; i < requests.size(); ++i) {
    slots.emplace_back(buffers.addresses[i], requests[i], buffers.downward);
  }
  return slots;
}

}  // namespace stridesim::compiler
