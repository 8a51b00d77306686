#include "compiler/sram_allocator.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "base/error.hpp"

namespace stridesim::compiler {
namespace {

// Bounds the allocator's work per step; real networks keep a handful.
constexpr std::size_t kMostKeptTensors = 64;

/// One way to lay a step's buffers out: upward from the start of `block`, or down from its end.
struct Arrangement {
  Range block;
  bool downward = false;

  Range buffer(int64_t offset, int64_t bytes) const {
    return {downward ? block.end() - offset - bytes : block.first + offset, bytes};
  }
};

}  // namespace

SramAllocator::SramAllocator(int64_t capacity_bytes)
    : capacity_bytes_(capacity_bytes / kAlignment * kAlignment) {}

std::shared_ptr<const Range> SramAllocator::keep(int64_t bytes, int64_t reserve_bytes) {
  std::erase_if(leases_, [](const auto& lease) { return lease.expired(); });
  if (bytes > capacity_bytes_ || leases_.size() == kMostKeptTensors) return nullptr;

  const int64_t size = aligned(bytes);
  const Range widest = widest_gap();
  std::vector<Range> holes = gaps();
  std::erase_if(holes, [&](Range hole) {
    return hole.count < size + (hole.first == widest.first ? reserve_bytes : 0);
  });
  if (holes.empty()) return nullptr;

  const Range hole = std::ranges::min(holes, {}, &Range::count);
  const bool at_top = capacity_bytes_ - hole.end() < hole.first;
  auto lease = std::make_shared<const Range>(Arrangement{hole, at_top}.buffer(0, size));
  leases_.push_back(lease);
  return lease;
}

SramAllocator::Buffers SramAllocator::place_buffers(const std::vector<int64_t>& sizes) {
  const int64_t total = std::reduce(sizes.begin(), sizes.end());
  const Range gap = widest_gap();
  ensure(total <= gap.count, "a step's buffers do not fit the SRAM");
  peak_bytes_ = std::max(peak_bytes_, kept_bytes() + total);

  const int64_t top = gap.end() - total;
  const int64_t onward =
      std::clamp(last_step_.empty() ? 0 : last_step_.back().end(), gap.first, top);
  const std::array<Arrangement, 3> options{
      {{{onward, total}}, {{gap.first, total}}, {{top, total}, /*downward=*/true}}};
  const Arrangement best = std::ranges::min(options, {}, [&](const Arrangement& option) {
    return std::pair(overlap_with_last_step(option.buffer(0, sizes.front())),
                     overlap_with_last_step(option.block));
  });
  last_step_ = kept();
  last_step_.push_back(best.block);

  Buffers buffers{.downward = best.downward};
  int64_t offset = 0;
  for (const int64_t size : sizes) {
    buffers.addresses.push_back(best.buffer(offset, size).first);
    offset += size;
  }
  return buffers;
}

int64_t SramAllocator::take_peak_bytes() {
  return std::max(std::exchange(peak_bytes_, 0), kept_bytes());
}

int64_t SramAllocator::kept_bytes() const {
  int64_t bytes = 0;
  for (const Range& range : kept()) bytes += range.count;
  return bytes;
}

std::vector<Range> SramAllocator::kept() const {
  std::vector<Range> ranges;
  for (const auto& lease : leases_) {
    if (const auto range = lease.lock()) ranges.push_back(*range);
  }
  std::ranges::sort(ranges, {}, &Range::first);
  return ranges;
}

std::vector<Range> SramAllocator::gaps() const {
  std::vector<Range> free;
  int64_t start = 0;
  for (const Range& range : kept()) {
    free.push_back({start, range.first - start});
    start = range.end();
  }
  free.push_back({start, capacity_bytes_ - start});
  return free;
}

Range SramAllocator::widest_gap() const { return std::ranges::max(gaps(), {}, &Range::count); }

int64_t SramAllocator::overlap_with_last_step(Range range) const {
  int64_t bytes = 0;
  for (const Range& used : last_step_) {
    bytes +=
        std::max<int64_t>(0, std::min(range.end(), used.end()) - std::max(range.first, used.first));
  }
  return bytes;
}

}  // namespace stridesim::compiler
