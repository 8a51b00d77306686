#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>

namespace stridesim {

inline constexpr std::size_t kHugePageBytes = 2 << 20;

/// Asks the kernel to back fresh memory with huge pages, as far as whole ones fit. That saves most
/// of its page faults. It is only advice, so a refusal is ignored.
inline void prefer_huge_pages(void* memory, std::size_t bytes) {
  if (std::align(kHugePageBytes, kHugePageBytes, memory, bytes) != nullptr) {
    madvise(memory, bytes, MADV_HUGEPAGE);
  }
}

}  // namespace stridesim
