#pragma once

#include <algorithm>

#include "models/rules/stream_work.hpp"
#include "models/timeline.hpp"

namespace stridesim::models {

/// When a request's lines enter the FIFO.
struct Arrival {
  int64_t first = 0;  ///< The cycle of the first.
  int64_t end = 0;    ///< The cycle after the last.
  int64_t lines = 1;
};

/// A request's words, as the realigner offers them to the SRAM's port.
struct Words {
  Span offered;        ///< If the port were always free.
  int64_t cycles = 0;  ///< The least that they hold the port.
};

/// Reads each request from the FIFO and writes it in the target's alignment. The two sides work at
/// their own pace, as far as the short queue between them allows.
class Realigner {
 public:
  /// No byte is read before it arrives, nor before `earliest`.
  Words read(const StreamWork& work, const Arrival& arrival, int64_t earliest = 0) {
    const auto last_line = [&](int64_t cycles) {
      return cycles <= arrival.lines ? 1 : (cycles + arrival.lines / 2) / arrival.lines;
    };
    const int64_t begin = std::max({free_ + work.pad_run_cycles, arrival.first, earliest});
    free_ = std::max(begin + work.read_cycles, arrival.end - 1 + last_line(work.read_cycles));
    reads_held_ = work.read_cycles - kLeadCycles;
    const int64_t end = std::max(free_, arrival.end - 1 + last_line(work.write_cycles));
    return {{begin, end}, std::max(work.write_cycles, reads_held_)};
  }

  /// Back-pressure: the port took those words in `written`.
  void hold(Span written) {
    free_ = std::max({free_, written.begin + reads_held_, written.end - kLeadCycles});
  }

 private:
  static constexpr int64_t kLeadCycles = 1;  ///< How far reading can run ahead of writing.

  int64_t free_ = 0;
  int64_t reads_held_ = 0;  ///< The latest request's reads that must wait for the port.
};

/// A channel's way into the SRAM, which padding and words take in the stream's order.
class WritePort {
 public:
  int64_t free() const { return free_; }

  Span write(const Words& words) {
    const int64_t begin = std::max(free_, words.offered.begin);
    free_ = std::max(begin + words.cycles, words.offered.end);
    return {begin, free_};
  }

 private:
  int64_t free_ = 0;
};

}  // namespace stridesim::models
