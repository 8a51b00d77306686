#pragma once

#include <algorithm>
#include <span>

#include "base/integers.hpp"

namespace stridesim::compiler {

/// Every tensor and every slot in SRAM starts at a multiple of this.
inline constexpr int64_t kSramAlignment = 4;

constexpr int64_t sram_aligned(int64_t bytes) { return round_up(bytes, kSramAlignment); }

/// A request for `count` slots of one tile each.
struct SlotRequest {
  int64_t tile_bytes = 0;
  int64_t count = 0;
  bool is_loaded = true;   ///< From memory, rather than written by a unit.
  std::size_t member = 0;  ///< Of its group.

  /// Sticks at a size that no SRAM has, and that can still be summed.
  int64_t bytes() const {
    constexpr int64_t kHuge = kLargest / 64;
    return std::min(kHuge, saturating_mul(sram_aligned(std::min(kHuge, tile_bytes)), count));
  }
};

inline int64_t total_bytes(std::span<const SlotRequest> requests) {
  int64_t bytes = 0;
  for (const SlotRequest& request : requests) bytes += request.bytes();
  return bytes;
}

}  // namespace stridesim::compiler
