#include "base/fixed_point.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace stridesim {

Multiplier Multiplier::nearest(double real) {
  if (!(std::abs(real) < 0x1p29)) {
    throw Error("",
                fmt::format("its scales give a factor of {}, which no multiplier can hold", real));
  }
  int exponent = 0;
  int64_t whole = std::llround(std::frexp(real, &exponent) * 0x1p31);
  if (whole > INT32_MAX) {
    whole /= 2;
    ++exponent;
  }
  if (exponent < kLeastShift) return {0, 0};
  return {static_cast<std::int32_t>(whole), exponent};
}

int64_t Multiplier::packed() const {
  return int64_t{shift} << 32 | static_cast<std::uint32_t>(value);
}

Multiplier Multiplier::unpacked(int64_t entry) {
  return {static_cast<std::int32_t>(entry),
          std::clamp(static_cast<std::int32_t>(entry >> 32), kLeastShift, kMostShift)};
}

}  // namespace stridesim
