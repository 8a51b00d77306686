#include "compiler/tile_slots.hpp"

namespace stridesim::compiler {

int64_t total_bytes(std::span<const SlotRequest> requests) {
  int64_t bytes = 0;
  for (const SlotRequest& request : requests) bytes += request.bytes();
  return bytes;
}

TileSlots::TileSlots(int64_t address, SlotRequest request)
    : address_(address),
      slot_bytes_(SramAllocator::aligned(request.tile_bytes)),
      tiles_(request.count, -1) {}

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

std::vector<TileSlots> place_slots(SramAllocator& sram, const std::vector<SlotRequest>& requests) {
  std::vector<int64_t> sizes;
  sizes.reserve(requests.size());
  for (const SlotRequest& request : requests) sizes.push_back(request.bytes());
  std::vector<TileSlots> slots;
  for (const int64_t address : sram.place_buffers(sizes)) {
    slots.emplace_back(address, requests[slots.size()]);
  }
  return slots;
}

}  // namespace stridesim::compiler
