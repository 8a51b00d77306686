#include "compiler/decide/front.hpp"

#include <algorithm>
#include <utility>

namespace stridesim::compiler {
namespace {

constexpr int64_t kSmallBytes = 32 << 10;

// A gain of less than this share does not earn a place on the front.
constexpr double kLeastGain = 1.0 / 1024;

}  // namespace

Front::Front(int64_t sram_bytes)
    : sram_bytes_(sram_bytes), small_bytes_(std::min(kSmallBytes, sram_bytes / 4)) {}

double Front::bar(int64_t bytes) const {
  double bar = kForever;
  for (const Point& point : points_) {
    if (point.bytes > std::max(bytes, small_bytes_)) break;
    bar = point.bar;
  }
  return bar;
}

void Front::add(Option option) {
  const double score = option.cost.score();
  if (score >= bar(option.bytes)) return;
  const Point point{std::max(option.bytes, small_bytes_), score * (1 - kLeastGain)};
  const auto first = std::ranges::lower_bound(points_, point.bytes, {}, &Point::bytes);
  const auto last = std::find_if(first, points_.end(), [&](const Point& larger) {
    return larger.bar < point.bar * (1 - kLeastGain);
  });
  const auto place = options_.erase(options_.begin() + (first - points_.begin()),
                                    options_.begin() + (last - points_.begin()));
  options_.insert(place, std::move(option));
  points_.insert(points_.erase(first, last), point);
}

bool Front::admits(int64_t bytes) {
  least_bytes_ = std::min(least_bytes_, bytes);
  return bytes <= sram_bytes_;
}

}  // namespace stridesim::compiler
