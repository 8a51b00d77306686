#include "compiler/emit/slot_packer.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"

namespace stridesim::compiler {

SlotPacker::SlotPacker(Range room, std::span<const SlotRequest> requests,
                       std::vector<int64_t> edges)
    : requests_(requests),
      edges_(std::move(edges)),
      gaps_{room},
      spare_bytes_(room.count - total_bytes(requests)) {
  if (requests.empty()) return;
  cell_bytes_ = sram_aligned(requests.back().tile_bytes);
  cells_ = requests.back().count;
  other_bytes_ = total_bytes(requests) - requests.back().bytes();
}

std::vector<Range> SlotPacker::place_next(const Rank& rank) {
  const int64_t bytes = sram_aligned(requests_.front().tile_bytes);
  largest_bytes_ =
      sram_aligned(std::ranges::max(requests_, {}, &SlotRequest::tile_bytes).tile_bytes);
  std::vector<Range> slots;
  for (int64_t enough = -kLargest; std::ssize(slots) < requests_.front().count;) {
    if (requests_.size() == 1) {
      --cells_;
    } else {
      other_bytes_ -= bytes;
    }
    const Place place = best_place(bytes, rank, enough);
    ensure(place.rank < kLargest, "a slot has no place");
    take(place);
    slots.push_back(place.range);
    enough = place.rank;
  }
  requests_ = requests_.subspan(1);
  return slots;
}

SlotPacker::Place SlotPacker::best_place(int64_t bytes, const Rank& rank, int64_t enough) const {
  Place best;
  // True if a place nearby could still be better.
  const auto try_at = [&](std::size_t gap, int64_t first) {
    if (first < gaps_[gap].first || first + bytes > gaps_[gap].end()) return false;
    const Place place{gap, {first, bytes}, rank({first, bytes})};
    if (place.rank >= best.rank) return false;
    if (!leaves_room(place)) return true;
    best = place;
    return false;
  };
  for (std::size_t gap = 0; gap < gaps_.size() && best.rank > enough; ++gap) {
    try_at(gap, gaps_[gap].first);
    try_at(gap, gaps_[gap].end() - bytes);
  }
  for (std::size_t gap = 0; gap < gaps_.size() && best.rank > enough; ++gap) {
    const Range within = gaps_[gap];
    for (auto edge = std::ranges::upper_bound(edges_, within.first);
         edge != edges_.end() && *edge < within.end(); ++edge) {
      // Failing that, it leaves whole cells on the far side of the edge.
      if (try_at(gap, *edge))
        try_at(gap, within.first + round_up(*edge - within.first, cell_bytes_));
      if (try_at(gap, *edge - bytes))
        try_at(gap, within.end() - round_up(within.end() - *edge, cell_bytes_) - bytes);
    }
  }
  return best;
}

// Either of two reasons will do, and each stays true if the next slot goes to some end of a gap.
bool SlotPacker::leaves_room(const Place& place) const {
  const auto for_each_gap = [&](auto visit) {
    for (std::size_t gap = 0; gap < gaps_.size(); ++gap) {
      if (gap != place.gap) visit(gaps_[gap].count);
    }
    visit(place.range.first - gaps_[place.gap].first);
    visit(gaps_[place.gap].end() - place.range.end());
  };
  // All gaps but one can waste less than a slot each, in any order of placing.
  int64_t waste_bytes = 0;
  int64_t most_waste_bytes = 0;
  int64_t cells = 0;
  for_each_gap([&](int64_t bytes) {
    waste_bytes += std::min(bytes, largest_bytes_);
    most_waste_bytes = std::max(most_waste_bytes, std::min(bytes, largest_bytes_));
    cells += bytes / cell_bytes_;
  });
  bool fits = waste_bytes - most_waste_bytes <= spare_bytes_;
  // One gap holds all but the cells, and the cells fit what is left.
  for_each_gap([&](int64_t bytes) {
    fits = fits || (bytes >= other_bytes_ &&
                    cells - bytes / cell_bytes_ + (bytes - other_bytes_) / cell_bytes_ >= cells_);
  });
  return fits;
}

void SlotPacker::take(const Place& place) {
  const Range gap = gaps_[place.gap];
  gaps_[place.gap] = {gap.first, place.range.first - gap.first};
  gaps_.push_back({place.range.end(), gap.end() - place.range.end()});
  std::erase_if(gaps_, [](const Range& each) { return each.count == 0; });
}

}  // namespace stridesim::compiler
