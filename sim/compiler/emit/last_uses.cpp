#include "compiler/emit/last_uses.hpp"

#include <algorithm>
#include <utility>

namespace stridesim::compiler {
namespace {

constexpr std::size_t kMostStretches = 256;

}  // namespace

void LastUses::mark(Range range, int64_t tick) {
  if (range.count == 0) return;
  const std::size_t last = stretch_at(range.end());
  const Stretch rest{range.end(), stretches_[last].tick};
  std::size_t first = stretch_at(range.first);
  if (stretches_[first].first < range.first) ++first;
  auto at = stretches_.erase(stretches_.begin() + static_cast<std::ptrdiff_t>(first),
                             stretches_.begin() + static_cast<std::ptrdiff_t>(last) + 1);
  if (rest.tick != tick) at = stretches_.insert(at, rest);
  if (at == stretches_.begin() || at[-1].tick != tick) stretches_.insert(at, {range.first, tick});
}

int64_t LastUses::of(Range range) const {
  int64_t latest = 0;
  for (std::size_t i = stretch_at(range.first);
       i < stretches_.size() && stretches_[i].first < range.end(); ++i) {
    latest = std::max(latest, stretches_[i].tick);
  }
  return latest;
}

std::vector<int64_t> LastUses::edges() const {
  std::vector<int64_t> edges(stretches_.size());
  std::ranges::transform(stretches_, edges.begin(), &Stretch::first);
  return edges;
}

void LastUses::coarsen(int64_t now) {
  // Neighbours join if their ages differ by less than this share, which grows until enough have.
  for (double share = 1.0 / 16; stretches_.size() > kMostStretches; share *= 2) {
    std::size_t kept = 0;
    int64_t earliest = stretches_[0].tick;
    for (std::size_t i = 1; i < stretches_.size(); ++i) {
      const Stretch next = stretches_[i];
      const int64_t latest = std::max(stretches_[kept].tick, next.tick);
      earliest = std::min(earliest, next.tick);
      if (static_cast<double>(latest - earliest) <= share * static_cast<double>(now - latest + 1)) {
        stretches_[kept].tick = latest;
      } else {
        stretches_[++kept] = next;
        earliest = next.tick;
      }
    }
    stretches_.resize(kept + 1);
  }
}

std::size_t LastUses::stretch_at(int64_t address) const {
  return std::ranges::upper_bound(stretches_, address, {}, &Stretch::first) - stretches_.begin() -
         1;
}

}  // namespace stridesim::compiler
