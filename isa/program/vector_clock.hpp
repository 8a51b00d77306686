#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>

#include "isa/program/program.hpp"

namespace stridesim::isa {

/// A position in each queue. It is narrow because several are kept for each instruction, and
/// padded so that merging or comparing takes a few vector operations.
class VectorClock {
 public:
  using Position = std::int32_t;
  static_assert(kInstructionLimit <= std::numeric_limits<Position>::max());

  Position& operator[](Queue queue) { return positions_[static_cast<std::size_t>(queue)]; }
  Position operator[](Queue queue) const { return positions_[static_cast<std::size_t>(queue)]; }

  /// Takes the later position in each queue.
  void merge(VectorClock other) {
    for (std::size_t i = 0; i < positions_.size(); ++i) {
      positions_[i] = std::max(positions_[i], other.positions_[i]);
    }
  }

  /// Whether it is behind in no queue.
  bool covers(const VectorClock& other) const {
    Position leads = 0;  // Negative if any is, since no position is.
    for (std::size_t i = 0; i < positions_.size(); ++i)
      leads |= positions_[i] - other.positions_[i];
    return leads >= 0;
  }

 private:
  std::array<Position, std::bit_ceil(kCount<Queue>)> positions_{};
};

}  // namespace stridesim::isa
