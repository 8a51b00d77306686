#pragma once

#include <compare>
#include <vector>

#include "compiler/steps/tiling.hpp"

namespace stridesim::compiler {

/// When each stretch of the SRAM was last used, on a clock that runs through a program.
class LastUses {
 public:
  /// The lesser is free sooner.
  struct Age {
    int64_t latest = 0;
    double byte_ticks = 0;  ///< The sum over the bytes, which tells ranges of one size apart.

    auto operator<=>(const Age&) const = default;
  };

  void mark(Range range, int64_t tick);
  Age of(Range range) const;

  /// The `bytes` within `room` that are free soonest.
  Range oldest(Range room, int64_t bytes) const;

  /// Takes all but the latest uses as long past, which bounds the work for each step.
  void forget_old();

 private:
  struct Stretch {
    int64_t first = 0;
    int64_t tick = 0;
  };

  std::size_t stretch_at(int64_t address) const;

  std::vector<Stretch> stretches_{Stretch{}};  ///< In order. Each ends where the next starts.
};

}  // namespace stridesim::compiler
