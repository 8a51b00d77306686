#pragma once

#include "models/datapath/simd.hpp"

// The conv engine's inner loops. Their sums are 4-byte words: fp32, or wrapping int32 for 8-bit
// operands.
namespace stridesim::models {

inline constexpr int64_t kWordBytes = 4;
inline constexpr int64_t kMostLanes = 128;  ///< Of any kernel.

/// The form of the register tile. Lanes are always output channels. Integer sums do not depend on
/// their order, so two forms take several steps of a chain at once.
enum class TileForm {
  shared,    ///< Several pixels; all lanes take the same input.
  pairs,     ///< The same, two steps at once, for integers that fit int16.
  quads,     ///< The same, four steps at once, for int8 weights without zero points. Needs VNNI.
  single,    ///< One pixel, with enough lanes to hide the latency of their chains.
  per_lane,  ///< Several pixels; each lane has its own input, so the lanes can span groups.
};

/// The size of an input as the kernel reads it: a uint8, an int16, or a word like the sums.
constexpr int64_t input_bytes(TileForm form) {
  switch (form) {
    case TileForm::quads: return 1;
    case TileForm::pairs: return 2;
    default: return kWordBytes;
  }
}

/// The weights of some consecutive steps of the chains, for `Kernel::lanes` output channels.
struct Panel {
  const std::byte* weights = nullptr;         ///< As stored.
  int64_t pitch = 0;                          ///< Bytes between steps.
  const std::int32_t* zero_points = nullptr;  ///< One a lane; integers only.
};

/// Advances the chains of every pixel by one panel. At step k, pixel p reads its input at the byte
/// `inputs + pixel_offsets[p] + step_offsets[k]`.
struct PanelPass {
  const std::byte* inputs = nullptr;
  std::int32_t input_zero_point = 0;  ///< Still to be taken off; `quads` only.
  std::span<const int64_t> pixel_offsets;
  std::span<const int64_t> step_offsets;
  std::byte* sums = nullptr;  ///< Words, [pixel][lane].
  int64_t sums_pitch = 0;     ///< Bytes between pixels.
  bool accumulate = false;
};

struct Kernel {
  int64_t lanes = 0;
  int64_t most_steps = 0;  ///< Of one call.
  void (*multiply)(const Panel& panel, const PanelPass& pass) = nullptr;
};

/// The fastest form that `simd` has for a Conv with these weight zero points.
TileForm form_for(Simd simd, const isa::Conv& conv, std::span<const std::int32_t> zero_points);

Kernel kernel_for(Simd simd, ElementType weight_type, TileForm form);

}  // namespace stridesim::models
