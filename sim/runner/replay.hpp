#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/hardware/hardware.hpp"

namespace stridesim::runner {

/// A request for the memory line that holds `address`.
struct LineRequest {
  bool writes = false;
  int64_t address = 0;

  bool operator==(const LineRequest&) const = default;
};

/// Reads lines such as "R 0x1000" and "W 4160". Refuses any other by its number.
std::vector<LineRequest> parse_trace(std::string_view text);
std::vector<LineRequest> load_trace(const std::string& path);

/// Hands the requests over in order, one a cycle with 32 in flight, and gives the cycle of the last
/// answer. A DRAM is timed in its own clock, without the link in front of it.
int64_t replay(std::span<const LineRequest> requests, const isa::Hardware& hardware);

/// Gathers accesses as a trace: a request for each line that they touch.
class TraceRecorder {
 public:
  explicit TraceRecorder(int64_t line_bytes) : line_bytes_(line_bytes) {}

  void add(bool writes, int64_t address, int64_t bytes);

  /// Refuses a trace that is too long for `load_trace`.
  std::string_view text() const;

 private:
  int64_t line_bytes_;
  std::string text_;
};

}  // namespace stridesim::runner
