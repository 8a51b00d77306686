#include "compiler/decide/front.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"

namespace stridesim::compiler {
namespace {

constexpr int64_t kSmallBytes = 16 << 10;

// A gain of less than this share does not earn a place on the front.
constexpr double kLeastGain = 1.0 / 1024;

// A plan that is this much slower than the best that fits cannot win by the room that it leaves.
constexpr double kHopeless = 1.06;

// A front has slower plans than that too, so that it can serve somewhat smaller rooms.
constexpr double kReach = 1.04;

}  // namespace

Front::Front(int64_t sram_bytes, int64_t room_bytes)
    : sram_bytes_(sram_bytes), room_bytes_(room_bytes), small_bytes_(small_bytes(sram_bytes)) {}

int64_t Front::small_bytes(int64_t sram_bytes) { return std::min(kSmallBytes, sram_bytes / 4); }

double Front::bar(int64_t bytes) const {
  bytes = std::max(bytes, small_bytes_);
  double bar = ceiling_;
  for (const Point& point : points_) {
    if (point.bytes > bytes) break;
    bar = point.bar;
  }
  return bar;
}

void Front::add(const Option& option) {
  const double score = option.score;
  ensure(score < kForever, "a plan has no estimate");
  if (score >= bar(option.bytes)) return;
  Point point{std::max(option.bytes, small_bytes_), score * (1 - kLeastGain),
              std::make_unique<Option>(option)};
  const auto first = std::ranges::lower_bound(points_, point.bytes, {}, &Point::bytes);
  const auto last = std::find_if(first, points_.end(), [&](const Point& larger) {
    return larger.bar < point.bar * (1 - kLeastGain);
  });
  points_.insert(points_.erase(first, last), std::move(point));

  if (option.bytes > room_bytes_) return;
  ceiling_ = std::min(ceiling_, score * kHopeless * kReach);
  std::erase_if(points_, [&](const Point& slower) { return slower.bar >= ceiling_; });
}

bool Front::serves(int64_t room_bytes) const {
  if (room_bytes >= room_bytes_ || ceiling_ == kForever) return true;
  return std::ranges::any_of(points_, [&](const Point& point) {
    return point.option->bytes <= room_bytes && point.bar * kHopeless <= ceiling_;
  });
}

std::vector<const Option*> Front::contenders(int64_t room_bytes) const {
  std::vector<const Option*> options;
  for (std::size_t i = points_.size(); i-- > 0;) {
    const Option& option = *points_[i].option;
    if (option.bytes > room_bytes) continue;
    if (!options.empty() && option.score > kHopeless * options[0]->score) break;
    options.push_back(&option);
  }
  return options;
}

}  // namespace stridesim::compiler
