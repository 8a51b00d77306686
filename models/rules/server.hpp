#pragma once

#include <algorithm>

#include "base/integers.hpp"

namespace stridesim::models {

/// A resource that does one thing at a time, in the order asked.
class Server {
 public:
  /// When work that arrives at `arrival` ends. Work of no duration does not queue.
  int64_t serve(int64_t arrival, int64_t duration) {
    if (duration == 0) return arrival;
    free_ = std::max(free_, arrival) + duration;
    return free_;
  }

 private:
  int64_t free_ = 0;
};

}  // namespace stridesim::models
