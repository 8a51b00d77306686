#pragma once

#include <vector>

#include "isa/cost/cost.hpp"
#include "models/memory/timing.hpp"

namespace stridesim::models {

/// A set-associative write-back cache, which evicts the line that was used longest ago. It holds
/// only tags, since the data is always up to date in the memory behind it.
class Cache final : public MemoryTiming {
 public:
  Cache(const isa::Hardware& hardware, std::unique_ptr<MemoryTiming> memory);

  int64_t answer(const MemoryAccess& access, int64_t arrival) override;
  DramUse take_use() override;

 private:
  struct Line {
    int64_t number = -1;
    int64_t ready = 0;  ///< When its fill arrives.
    bool is_dirty = false;
  };

  /// Neighbouring lines that go to or come from the memory in one request.
  struct Run {
    int64_t first = 0;
    int64_t count = 0;
  };

  /// Moves `line` to the front of its set. If it is null, a new one takes the place of the last.
  Line& touch(int64_t number, Line* line);
  Line* find(int64_t number);
  int64_t move(bool writes, Run run, int64_t cycle);
  static void append(std::vector<Run>& runs, int64_t number);

  std::unique_ptr<MemoryTiming> memory_;
  int64_t line_bytes_;
  int64_t ways_;
  int64_t sets_;
  int64_t latency_cycles_;
  double line_cycles_;
  std::vector<Line> lines_;  ///< By set, the latest first.
  double port_free_ = 0;
  DramUse use_;
  std::vector<Run> fills_;
  std::vector<Run> evictions_;
};

}  // namespace stridesim::models
