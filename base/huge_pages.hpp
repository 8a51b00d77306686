#pragma once

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <utility>
#include <vector>

namespace stridesim {

inline constexpr std::size_t kHugePageBytes = 2 << 20;

/// Asks the kernel to back fresh memory with huge pages, as far as whole ones fit. That saves most
/// of its page faults. It is only advice, so a refusal is ignored.
inline void prefer_huge_pages(void* memory, std::size_t bytes) {
  if (std::align(kHugePageBytes, kHugePageBytes, memory, bytes) != nullptr) {
    madvise(memory, bytes, MADV_HUGEPAGE);
  }
}

/// Lets the allocator's next few megabytes come from huge pages, and keeps it from giving them
/// back. That spares a short run a tenth of its time.
inline void grow_heap_into_huge_pages() {
  constexpr int kBytes = 30 << 20;
  // The heap has small pages up to its first whole huge one. Its own records need only one.
  const std::uintptr_t records_end = reinterpret_cast<std::uintptr_t>(sbrk(0)) + getpagesize();
  sbrk(static_cast<std::intptr_t>(-records_end % kHugePageBytes));
  mallopt(M_MMAP_THRESHOLD, kBytes + kHugePageBytes);
  mallopt(M_TRIM_THRESHOLD, 2 * kBytes);
  void* room = ::operator new(kBytes);
  prefer_huge_pages(room, kBytes);
  ::operator delete(room);
}

/// Makes room in a full list. Page faults cost more than filling it does, so one that outgrows a
/// few pages takes huge ones, and much room at once: what stays untouched is free.
template <class T>
void grow_into_huge_pages(std::vector<T>& list) {
  constexpr std::size_t kFew = 256;
  constexpr std::size_t kEnoughForMost = 1 << 15;
  if (list.size() < kFew) return list.reserve(kFew);
  std::vector<T> larger;
  larger.reserve(std::max(kEnoughForMost, 2 * list.size()));
  prefer_huge_pages(larger.data(), larger.capacity() * sizeof(T));
  std::ranges::move(list, std::back_inserter(larger));
  list = std::move(larger);
}

}  // namespace stridesim
