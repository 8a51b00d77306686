#include "models/memory/storage.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include "base/error.hpp"
#include "base/huge_pages.hpp"

namespace stridesim::models {

Storage::Storage(int64_t bytes) {
  if (bytes == 0) return;
  const auto size = static_cast<std::size_t>(bytes);
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) {
    throw Error("memory",
                fmt::format("this computer cannot hold the program's {} bytes; "
                            "--timing-only needs none of them",
                            bytes),
                {RefusalKind::host});
  }
  prefer_huge_pages(pages, size);  // Programs fill their memory densely.
  bytes_ = {static_cast<std::byte*>(pages), size};
}

Storage::~Storage() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

}  // namespace stridesim::models
