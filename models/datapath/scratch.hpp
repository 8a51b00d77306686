#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "base/integers.hpp"

namespace stridesim::models {

/// Working memory that is kept between instructions, so that most of them allocate none.
class ScratchBytes {
 public:
  /// At least `bytes` on a cache line's boundary, with unspecified contents.
  std::byte* reserve(int64_t bytes) {
    const auto lines = static_cast<std::size_t>(ceil_div(bytes, kLineBytes));
    if (lines > lines_.size()) lines_.resize(lines);
    return reinterpret_cast<std::byte*>(lines_.data());
  }

 private:
  static constexpr int64_t kLineBytes = 64;
  struct alignas(kLineBytes) Line {
    std::array<std::byte, kLineBytes> bytes;
  };

  std::vector<Line> lines_;
};

}  // namespace stridesim::models
