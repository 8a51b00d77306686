#pragma once

#include <atomic>
#include <span>

#include "base/integers.hpp"

namespace stridesim::studies {

/// How far each of several jobs has come, in memory that forked children share with their parent.
class SharedProgress {
 public:
  explicit SharedProgress(int64_t jobs);
  SharedProgress(const SharedProgress&) = delete;
  SharedProgress& operator=(const SharedProgress&) = delete;
  ~SharedProgress();

  /// Records the share done of one job, and gives that of all.
  double update(int64_t job, double share);

 private:
  std::span<std::atomic<double>> shares_;
};

}  // namespace stridesim::studies
