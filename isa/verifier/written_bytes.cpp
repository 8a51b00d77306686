#include "isa/verifier/written_bytes.hpp"

#include <algorithm>
#include <bit>

namespace stridesim::isa {
namespace {

/// The bits of a bitmap's `word` that lie in [begin, end), which must touch it.
std::uint64_t mask_of(int64_t word, int64_t begin, int64_t end) {
  constexpr std::uint64_t kAll = ~std::uint64_t{0};
  const int64_t below = std::max<int64_t>(0, begin - word * 64);
  const int64_t above = std::max<int64_t>(0, (word + 1) * 64 - end);
  return (kAll << below) & (kAll >> above);
}

}  // namespace

void WrittenBytes::add(const Access& access) {
  const int64_t pages = ceil_div(access.end(), kPageBytes);
  if (pages > std::ssize(pages_)) pages_.resize(pages);
  if (hull_is_written(access)) return;
  for_each_run(access.runs, [&](int64_t at, int64_t) { add(at, at + access.runs.run_bytes); });
}

std::optional<int64_t> WrittenBytes::find_missing(const Access& access) const {
  std::optional<int64_t> missing;
  if (hull_is_written(access)) return missing;
  for_each_run(access.runs, [&](int64_t at, int64_t) {
    if (!missing) missing = find_missing(at, at + access.runs.run_bytes);
  });
  return missing;
}

// A shortcut, not taken where a few runs lie so far apart that visiting them is quicker.
bool WrittenBytes::hull_is_written(const Access& access) const {
  const int64_t end = access.end();
  return (end - access.begin()) / kPageBytes < access.runs.runs() &&
         !find_missing(access.begin(), end);
}

void WrittenBytes::add(int64_t begin, int64_t end) {
  while (begin < end) {
    const int64_t base = begin - begin % kPageBytes;
    add(pages_[base / kPageBytes], begin - base, std::min(end - base, kPageBytes));
    begin = base + kPageBytes;
  }
}

void WrittenBytes::add(Page& page, int64_t begin, int64_t end) {
  if (end - begin == kPageBytes) page.written = kPageBytes;
  if (page.written < kPageBytes) {
    if (!page.bits) page.bits = std::make_unique<Bitmap>();
    for (int64_t word = begin / kWordBits; word * kWordBits < end; ++word) {
      const std::uint64_t fresh = mask_of(word, begin, end) & ~(*page.bits)[word];
      (*page.bits)[word] |= fresh;
      page.written += fresh == ~std::uint64_t{0} ? kWordBits : std::popcount(fresh);
    }
  }
  if (page.written == kPageBytes) page.bits.reset();
}

std::optional<int64_t> WrittenBytes::find_missing(int64_t begin, int64_t end) const {
  for (int64_t index = begin / kPageBytes; index * kPageBytes < end; ++index) {
    const int64_t base = index * kPageBytes;
    const int64_t first = std::max<int64_t>(0, begin - base);
    if (index >= std::ssize(pages_) || pages_[index].written == 0) return base + first;
    if (pages_[index].written == kPageBytes) continue;

    const int64_t last = std::min(end - base, kPageBytes);
    for (int64_t word = first / kWordBits; word * kWordBits < last; ++word) {
      const std::uint64_t missing = mask_of(word, first, last) & ~(*pages_[index].bits)[word];
      if (missing != 0) return base + word * kWordBits + std::countr_zero(missing);
    }
  }
  return std::nullopt;
}

}  // namespace stridesim::isa
