#pragma once

#include "studies/regress/case.hpp"

namespace stridesim::studies::regress {

// The far ends of Conv's range.
inline constexpr int64_t kLargestKernel = 255;
inline constexpr int64_t kLargestStride = 63;
inline constexpr int64_t kLargestDilation = 255;
inline constexpr int64_t kLargestPad = 255;
inline constexpr int64_t kLargestWidth = 4096;

/// Case `index` of the series that `seed` names. It runs `model`, or if that is empty a random
/// network, which does not depend on `pins`.
Case generate(int64_t seed, int64_t index, const Pins& pins = {}, const std::string& model = "");

}  // namespace stridesim::studies::regress
