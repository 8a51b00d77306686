#pragma once

#include <cstdint>
#include <optional>

#include "studies/noise.hpp"

// Which stride logic a variant needs, as runs without that logic show.
namespace stridesim::studies {

/// A run without one piece of stride logic, beside the run on the hardware as described.
struct Removal {
  int64_t described_cycles = 0;
  std::optional<int64_t> cycles;  ///< None if the variant is refused without it.

  bool is_needed() const {
    return !cycles || *cycles - described_cycles > noise_cycles(described_cycles);
  }
};

/// Each is absent if the variant's hardware never had that logic.
struct Needs {
  std::optional<Removal> slice_unit;
  std::optional<Removal> native_strides;  ///< Without the slice unit too, unless that is needed.
};

inline bool is_needed(const std::optional<Removal>& removal) {
  return removal && removal->is_needed();
}

}  // namespace stridesim::studies
