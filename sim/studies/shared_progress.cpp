#include "studies/shared_progress.hpp"

#include <sys/mman.h>

#include <memory>
#include <new>
#include <numeric>

namespace stridesim::studies {

using Share = std::atomic<double>;
static_assert(Share::is_always_lock_free, "a lock would not be shared between processes");

SharedProgress::SharedProgress(int64_t jobs) {
  void* memory = mmap(nullptr, jobs * sizeof(Share), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  shares_ = std::span(static_cast<Share*>(memory), jobs);
  std::uninitialized_value_construct(shares_.begin(), shares_.end());
}

SharedProgress::~SharedProgress() { munmap(shares_.data(), shares_.size_bytes()); }

double SharedProgress::update(int64_t job, double share) {
  shares_[job] = share;
  return std::accumulate(shares_.begin(), shares_.end(), 0.0) / static_cast<double>(shares_.size());
}

}  // namespace stridesim::studies
