#pragma once

#include "base/integers.hpp"

// Bounds that keep every sum and product of a verified program inside 64 bits, and its work finite.
namespace stridesim::isa {

inline constexpr int64_t kRankLimit = 16;
inline constexpr int64_t kFieldLimit = int64_t{1} << 40;          ///< Any count, pitch or address.
inline constexpr int64_t kReachLimit = int64_t{1} << 52;          ///< Any count times its pitch.
inline constexpr int64_t kDescriptorLimit = int64_t{1} << 18;     ///< Of one transfer.
inline constexpr int64_t kRepeatedInputLimit = int64_t{1} << 26;  ///< Elements of one conv.
inline constexpr int64_t kPortElementLimit = int64_t{1} << 32;
inline constexpr int64_t kWorkLimit = int64_t{1} << 50;    ///< A program's products and elements.
inline constexpr int64_t kStreamLimit = int64_t{1} << 58;  ///< Of one conv on a `lines` engine.
inline constexpr int64_t kRunLimit = int64_t{1} << 32;     ///< A program's contiguous runs.

/// Separate runs of one queue that must be told apart from another's at one time.
inline constexpr int64_t kInterleavedRunLimit = int64_t{1} << 24;

}  // namespace stridesim::isa
