#pragma once

#include <vector>

#include "compiler/steps/tiling.hpp"

namespace stridesim::compiler {

/// When each stretch of the SRAM was last used, on a clock that runs through a program.
class LastUses {
 public:
  void mark(Range range, int64_t tick);

  /// The latest use of any of its bytes.
  int64_t of(Range range) const;

  /// The addresses at which the last use changes, in order.
  std::vector<int64_t> edges() const;

  /// Joins neighbours of about the same age, which bounds the work for each step.
  void coarsen(int64_t now);

 private:
  struct Stretch {
    int64_t first = 0;
    int64_t tick = 0;
  };

  std::size_t stretch_at(int64_t address) const;

  std::vector<Stretch> stretches_{Stretch{}};  ///< In order. Each ends where the next starts.
};

}  // namespace stridesim::compiler
