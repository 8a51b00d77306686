#include "compiler/emit/last_uses.hpp"

#include <algorithm>

namespace stridesim::compiler {
namespace {

constexpr std::size_t kMostStretches = 128;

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

LastUses::Age LastUses::of(Range range) const {
  Age age;
  for (std::size_t i = stretch_at(range.first);
       i < stretches_.size() && stretches_[i].first < range.end(); ++i) {
    const int64_t end = i + 1 < stretches_.size() ? stretches_[i + 1].first : range.end();
    const int64_t bytes = std::min(end, range.end()) - std::max(stretches_[i].first, range.first);
    age.latest = std::max(age.latest, stretches_[i].tick);
    age.byte_ticks += static_cast<double>(bytes) * static_cast<double>(stretches_[i].tick);
  }
  return age;
}

// The best range starts or ends where a stretch does.
Range LastUses::oldest(Range room, int64_t bytes) const {
  Range best{room.first, bytes};
  Age least = of(best);
  int64_t tried = room.first;
  for (const int64_t shift : {int64_t{0}, bytes}) {
    for (const Stretch& stretch : stretches_) {
      const int64_t first = std::clamp(stretch.first - shift, room.first, room.end() - bytes);
      if (first == tried) continue;
      tried = first;
      if (const Age age = of({first, bytes}); age < least) {
        least = age;
        best.first = first;
      }
    }
  }
  return best;
}

void LastUses::forget_old() {
  if (stretches_.size() <= kMostStretches) return;
  std::vector<int64_t> ticks(stretches_.size());
  std::ranges::transform(stretches_, ticks.begin(), &Stretch::tick);
  const auto kept = ticks.end() - kMostStretches / 4;
  std::nth_element(ticks.begin(), kept, ticks.end());
  for (Stretch& stretch : stretches_) {
    if (stretch.tick <= *kept) stretch.tick = 0;
  }
  const auto same = [](const Stretch& a, const Stretch& b) { return a.tick == b.tick; };
  stretches_.erase(std::unique(stretches_.begin(), stretches_.end(), same), stretches_.end());
}

std::size_t LastUses::stretch_at(int64_t address) const {
  return std::ranges::upper_bound(stretches_, address, {}, &Stretch::first) - stretches_.begin() - 1;
}

}  // namespace stridesim::compiler
