#include "isa/verifier/written_bytes.hpp"

#include <algorithm>
#include <bit>

namespace stridesim::isa {
namespace {

constexpr std::uint64_t kAll = ~std::uint64_t{0};

/// The bits of a bitmap's `word` that lie in [begin, end), which must touch it.
std::uint64_t mask_of(int64_t word, int64_t begin, int64_t end) {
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
  if (end - begin == kPageBytes) page.full_words = kPageWords;
  if (page.full_words < kPageWords) {
    if (!page.bits) page.bits = std::make_unique<Bitmap>();
    Bitmap& bits = *page.bits;
    int64_t filled = 0;
    const auto set = [&](int64_t word, std::uint64_t mask) {
      filled += bits[word] != kAll && (bits[word] | mask) == kAll ? 1 : 0;
      bits[word] |= mask;
    };
    const int64_t first = begin / kWordBits;
    const int64_t last = (end - 1) / kWordBits;
    set(first, mask_of(first, begin, end));
    for (int64_t word = first + 1; word < last; ++word) set(word, kAll);
    if (last > first) set(last, mask_of(last, begin, end));
    page.full_words += filled;
  }
  if (page.full_words == kPageWords) page.bits.reset();
}

std::optional<int64_t> WrittenBytes::find_missing(int64_t begin, int64_t end) const {
  for (int64_t index = begin / kPageBytes; index * kPageBytes < end; ++index) {
    const int64_t base = index * kPageBytes;
    const int64_t first = std::max<int64_t>(0, begin - base);
    if (index >= std::ssize(pages_)) return base + first;
    if (pages_[index].full_words == kPageWords) continue;
    if (!pages_[index].bits) return base + first;

    const int64_t last = std::min(end - base, kPageBytes);
    for (int64_t word = first / kWordBits; word * kWordBits < last; ++word) {
      const std::uint64_t missing = mask_of(word, first, last) & ~(*pages_[index].bits)[word];
      if (missing != 0) return base + word * kWordBits + std::countr_zero(missing);
    }
  }
  return std::nullopt;
}

}  // namespace stridesim::isa
