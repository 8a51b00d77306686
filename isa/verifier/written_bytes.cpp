#include "isa/verifier/written_bytes.hpp"

#include <algorithm>
#include <bit>

namespace stridesim::isa {
namespace {

constexpr std::uint64_t kAll = ~std::uint64_t{0};

// The bits of a range's first word, and of its last.
std::uint64_t bits_from(std::size_t begin) { return kAll << begin % 64; }
std::uint64_t bits_before(std::size_t end) { return kAll >> (63 - (end - 1) % 64); }

}  // namespace

inline void WrittenBytes::Page::add(std::size_t begin, std::size_t end) {
  if (begin > prefix) return set_bits(begin, end);
  if (end <= prefix) return;
  prefix = end;
  if (!bits) return;
  prefix = find_missing(prefix, kPageBytes).value_or(kPageBytes);
  if (prefix == kPageBytes) bits.reset();
}

inline void WrittenBytes::Page::set_bits(std::size_t begin, std::size_t end) {
  if (!bits) bits = std::make_unique<Bitmap>();
  Bitmap& words = *bits;
  const std::size_t last = (end - 1) / kWordBits;
  std::uint64_t mask = bits_from(begin);
  for (std::size_t word = begin / kWordBits; word < last; ++word, mask = kAll) words[word] |= mask;
  words[last] |= mask & bits_before(end);
}

inline std::optional<int64_t> WrittenBytes::Page::find_missing(std::size_t begin,
                                                               std::size_t end) const {
  begin = std::max(begin, prefix);
  if (begin >= end) return std::nullopt;
  if (!bits) return begin;
  std::uint64_t mask = bits_from(begin);
  for (std::size_t word = begin / kWordBits; word * kWordBits < end; ++word, mask = kAll) {
    const std::uint64_t missing = mask & ~(*bits)[word];
    if (missing == 0) continue;
    const std::size_t offset = word * kWordBits + std::countr_zero(missing);
    if (offset < end) return offset;
  }
  return std::nullopt;
}

bool WrittenBytes::Page::has_any(std::size_t begin, std::size_t end) const {
  if (begin < prefix || !bits) return begin < prefix;
  const std::size_t last = (end - 1) / kWordBits;
  std::uint64_t mask = bits_from(begin);
  for (std::size_t word = begin / kWordBits; word < last; ++word, mask = kAll) {
    if (((*bits)[word] & mask) != 0) return true;
  }
  return ((*bits)[last] & mask & bits_before(end)) != 0;
}

inline void WrittenBytes::add(std::size_t begin, std::size_t end) {
  while (begin < end) {
    const std::size_t base = begin - begin % kPageBytes;
    pages_[base / kPageBytes].add(begin - base, std::min<std::size_t>(end - base, kPageBytes));
    begin = base + kPageBytes;
  }
}

std::optional<int64_t> WrittenBytes::find_missing(std::size_t begin, std::size_t end) const {
  while (begin < end) {
    const std::size_t base = begin - begin % kPageBytes;
    if (base / kPageBytes >= pages_.size()) return begin;
    const std::optional<int64_t> offset = pages_[base / kPageBytes].find_missing(
        begin - base, std::min<std::size_t>(end - base, kPageBytes));
    if (offset) return base + *offset;
    begin = base + kPageBytes;
  }
  return std::nullopt;
}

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

bool WrittenBytes::has_any(const Access& access) const {
  bool found = false;
  for_each_run(access.runs, [&](int64_t at, int64_t) {
    const int64_t end = std::min(at + access.runs.run_bytes, std::ssize(pages_) * kPageBytes);
    for (int64_t base = at - at % kPageBytes; !found && at < end; at = base += kPageBytes)
      found = pages_[base / kPageBytes].has_any(at - base, std::min(end - base, kPageBytes));
  });
  return found;
}

// A shortcut, not taken for one run or where a few lie so far apart that visiting them is quicker.
bool WrittenBytes::hull_is_written(const Access& access) const {
  if (access.runs.levels.empty()) return false;
  const int64_t end = access.end();
  return (end - access.begin()) / kPageBytes < access.runs.runs() &&
         !find_missing(access.begin(), end);
}

}  // namespace stridesim::isa
