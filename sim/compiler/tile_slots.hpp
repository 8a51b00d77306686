#pragma once

#include <unordered_map>
#include <vector>

#include "compiler/assembler.hpp"

namespace stridesim::compiler {

/// A request for `count` buffers of one tile each.
struct SlotRequest {
  int64_t tile_bytes = 0;
  int64_t count = 0;

  /// Sticks at a size that no SRAM has, and that can still be summed.
  int64_t bytes() const {
    constexpr int64_t kHuge = kLargest / 64;
    return std::min(kHuge,
                    saturating_mul(SramAllocator::aligned(std::min(kHuge, tile_bytes)), count));
  }
};

inline int64_t total_bytes(std::span<const SlotRequest> requests) {
  int64_t bytes = 0;
  for (const SlotRequest& request : requests) bytes += request.bytes();
  return bytes;
}

/// Equal buffers that take tiles in turn, and remember which they hold.
class TileSlots {
 public:
  struct Claim {
    int64_t address = 0;
    bool loaded = false;  ///< The tile is there already.
  };

  TileSlots() = default;
  TileSlots(int64_t address, SlotRequest request, bool downward = false);

  /// The slot that was taken longest ago.
  int64_t next();

  /// The slot of tile number `tile`, or the next one if it has none.
  Claim claim(int64_t tile);

 private:
  int64_t address_ = 0;
  int64_t slot_bytes_ = 0;  ///< Negative when the slots go downward.
  int64_t turn_ = 0;
  std::vector<int64_t> tiles_;
  std::unordered_map<int64_t, int64_t> addresses_;
};

/// Has `write` produce one tile of a result: in place if that is in SRAM, and otherwise in a slot
/// that is then stored.
template <class Write>
void write_tile(Assembler& assembler, const View& target, TileSlots& slots, isa::Role role,
                Write write) {
  if (target.in_sram()) return write(target);
  const View buffer = target.buffered_at(slots.next());
  write(buffer);
  assembler.store(buffer, target, role);
}

/// Places all the buffers of one step.
std::vector<TileSlots> place_slots(SramAllocator& sram, std::span<const SlotRequest> requests);

}  // namespace stridesim::compiler
