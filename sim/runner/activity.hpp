#pragma once

#include <vector>

#include "base/names.hpp"
#include "isa/program/instruction.hpp"

namespace stridesim::runner {

/// A unit works for a layer in the cycles [start, end).
struct Interval {
  int64_t start = 0;
  int64_t end = 0;
  int64_t layer = 0;

  bool operator==(const Interval&) const = default;
};

/// Each unit's intervals, in order of their starts.
using Activity = PerEnum<isa::Queue, std::vector<Interval>>;

inline constexpr int64_t kMostIntervals = 2000;

/// At most `most` disjoint intervals a unit, for drawing. Gaps shorter than `cycles` / `most` are
/// closed, and an interval shorter than that joins the next, under the layer of the longer.
Activity coarsened(const Activity& activity, int64_t cycles, int64_t most = kMostIntervals);

}  // namespace stridesim::runner
