#pragma once

#include <memory>
#include <vector>

#include "compiler/tiling.hpp"

namespace stridesim::compiler {

/// Shares the SRAM between tensors that stay on chip and the tile buffers of the current step.
/// Tensors gather at the two ends, and buffers take the widest gap between them.
///
/// Any choice here is correct, because waits are derived from addresses afterwards. A good choice
/// lets a step's loads start while the step before still computes.
class SramAllocator {
 public:
  struct Buffers {
    std::vector<int64_t> addresses;
    bool downward = false;  ///< Each lies below the one before.
  };

  static constexpr int64_t kAlignment = 4;
  static constexpr int64_t aligned(int64_t bytes) { return round_up(bytes, kAlignment); }

  explicit SramAllocator(int64_t capacity_bytes);

  /// A tensor's place, held as long as the pointer. Null unless `reserve_bytes` remain for buffers.
  std::shared_ptr<const Range> keep(int64_t bytes, int64_t reserve_bytes);

  /// The room for buffers.
  int64_t working_bytes() const { return widest_gap().count; }

  /// Addresses for a step's buffers, good until the next call. The first buffer is the one that
  /// gains most from being loaded early.
  Buffers place_buffers(const std::vector<int64_t>& sizes);

  /// The most that tensors and buffers have taken together since the last call.
  int64_t take_peak_bytes();

 private:
  int64_t kept_bytes() const;
  std::vector<Range> kept() const;
  std::vector<Range> gaps() const;
  Range widest_gap() const;
  int64_t overlap_with_last_step(Range range) const;

  int64_t capacity_bytes_;
  int64_t peak_bytes_ = 0;
  std::vector<std::weak_ptr<const Range>> leases_;
  std::vector<Range> last_step_;  ///< The tensors that it could read, then its buffers.
};

}  // namespace stridesim::compiler
