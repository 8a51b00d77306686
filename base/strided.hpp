#pragma once

#include <cstddef>
#include <vector>

#include "base/integers.hpp"

namespace stridesim {

/// One loop of a copy between two strided arrays.
struct Level {
  int64_t count = 1;
  int64_t source_pitch = 0;
  int64_t target_pitch = 0;

  bool operator==(const Level&) const = default;
};

/// A nest of loops, outermost first, around a run of contiguous bytes.
struct StridedCopy {
  int64_t source = 0;
  int64_t target = 0;
  int64_t run_bytes = 0;
  std::vector<Level> levels;

  int64_t runs() const;
  int64_t bytes() const { return runs() * run_bytes; }
  bool operator==(const StridedCopy&) const = default;
};

/// The same copy in the same order, with the fewest loops and the longest run.
StridedCopy simplified(StridedCopy copy);

/// The copy of a whole array between two layouts, simplified.
StridedCopy copy_between(const Shape& shape, int64_t element_bytes, const Pitches& source,
                         const Pitches& target);

void perform(const StridedCopy& copy, const std::byte* source, std::byte* target);

/// Row-major pitches.
Pitches dense_pitches(const Shape& shape, int64_t element_bytes);

/// Steps `index` to the next position of `shape` in row-major order. False after the last.
bool next_index(std::vector<int64_t>& index, const Shape& shape);

namespace detail {

template <class Visit>
void visit_runs(const Level* level, const Level* end, int64_t source, int64_t target,
                Visit& visit) {
  const Level loop = *level;
  for (int64_t i = 0; i < loop.count; ++i) {
    if (level + 1 == end) {
      visit(source, target);
    } else {
      visit_runs(level + 1, end, source, target, visit);
    }
    source += loop.source_pitch;
    target += loop.target_pitch;
  }
}

}  // namespace detail

/// Calls visit(source, target) with the addresses of each run, in order.
template <class Visit>
void for_each_run(const StridedCopy& copy, Visit visit) {
  if (copy.levels.empty()) {
    visit(copy.source, copy.target);
    return;
  }
  const Level* outermost = copy.levels.data();
  detail::visit_runs(outermost, outermost + copy.levels.size(), copy.source, copy.target, visit);
}

}  // namespace stridesim
