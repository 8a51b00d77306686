#include "studies/sweep/ranking.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "studies/noise.hpp"

namespace stridesim::studies::sweep {
namespace {

// The best, and three runners-up.
constexpr std::size_t kMostLeaders = 4;

bool is_cheaper(const Rank& a, const Rank& b) {
  return std::tie(a.cost, a.worst_miss, a.design) < std::tie(b.cost, b.worst_miss, b.design);
}

/// Whether `a` keeps `b` from being the nearest. Misses within the noise of the least are equal, so
/// that a large design is not nearest by luck.
bool covers(const Rank& a, const Rank& b) {
  const double gap = b.worst_miss / a.worst_miss;
  return gap > 1 + kNoiseShare || (b.worst_miss >= a.worst_miss && is_cheaper(a, b));
}

}  // namespace

void Ranking::offer(Design design) {
  if (design.rank.meets_goal()) {
    ++meeting_;
    const auto place = std::ranges::upper_bound(best_, design.rank, {}, &Design::rank);
    best_.insert(place, std::move(design));
    if (best_.size() > kMostLeaders) best_.pop_back();
  } else if (could_lead(design.rank)) {
    std::erase_if(near_, [&](const Design& other) { return covers(design.rank, other.rank); });
    near_.push_back(std::move(design));
  }
}

std::vector<Design> Ranking::leaders() const {
  if (meeting_ > 0 || near_.empty()) return best_;
  return {*std::ranges::min_element(near_, is_cheaper, &Design::rank)};
}

bool Ranking::could_win(const Rank& bound) const {
  return bound.meets_goal() && (best_.empty() || bound < best_.front().rank);
}

bool Ranking::could_lead(const Rank& bound) const {
  if (meeting_ > 0) return could_win(bound);
  return std::ranges::none_of(near_, [&](const Design& near) { return covers(near.rank, bound); });
}

}  // namespace stridesim::studies::sweep
