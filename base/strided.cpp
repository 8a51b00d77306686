#include "base/strided.hpp"

#include <algorithm>
#include <cstring>

namespace stridesim {
namespace {

// A constant size lets the compiler turn the copy of one element into a move.
template <std::size_t Bytes>
void perform_short(const StridedCopy& copy, const std::byte* source, std::byte* target) {
  for_each_run(copy,
               [=](int64_t from, int64_t to) { std::memmove(target + to, source + from, Bytes); });
}

}  // namespace

int64_t StridedCopy::runs() const {
  int64_t count = 1;
  for (const Level& level : levels) count *= level.count;
  return count;
}

StridedCopy simplified(StridedCopy copy) {
  std::vector<Level>& levels = copy.levels;
  std::size_t kept = 0;
  for (const Level level : levels) {
    if (level.count == 1) continue;
    if (kept > 0 && levels[kept - 1].source_pitch == level.count * level.source_pitch &&
        levels[kept - 1].target_pitch == level.count * level.target_pitch) {
      levels[kept - 1] = {levels[kept - 1].count * level.count, level.source_pitch,
                          level.target_pitch};
    } else {
      levels[kept++] = level;
    }
  }
  levels.resize(kept);
  if (kept > 0 && levels.back().source_pitch == copy.run_bytes &&
      levels.back().target_pitch == copy.run_bytes) {
    copy.run_bytes *= levels.back().count;
    levels.pop_back();
  }
  return copy;
}

StridedCopy copy_between(const Shape& shape, int64_t element_bytes, const Pitches& source,
                         const Pitches& target) {
  StridedCopy copy{.run_bytes = element_bytes};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    copy.levels.push_back({shape[axis], source[axis], target[axis]});
  }
  return simplified(std::move(copy));
}

void perform(const StridedCopy& copy, const std::byte* source, std::byte* target) {
  if (copy.run_bytes == 0) return;
  if (copy.run_bytes == 2) return perform_short<2>(copy, source, target);
  if (copy.run_bytes == 4) return perform_short<4>(copy, source, target);
  for_each_run(copy, [&](int64_t from, int64_t to) {
    std::memmove(target + to, source + from, copy.run_bytes);
  });
}

Pitches dense_pitches(const Shape& shape, int64_t element_bytes) {
  Pitches pitches(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    pitches[axis] = element_bytes;
    element_bytes *= shape[axis];
  }
  return pitches;
}

bool next_index(std::vector<int64_t>& index, const Shape& shape) {
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (++index[axis] < shape[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

}  // namespace stridesim
