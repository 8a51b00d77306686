#pragma once

#include <vector>

#include "models/datapath/datapath.hpp"

// The conv engine's inner loops, compiled once for each instruction set. They work on 4-byte
// words: fp32, or wrapping int32 for 8-bit operands.
namespace stridesim::models {

inline constexpr int64_t kWordBytes = 4;

enum class Simd { avx512, avx2, portable };
constexpr auto names_of(Simd /*tag*/) { return spelled("avx512", "avx2", "portable"); }

/// What this CPU can run, fastest first.
const std::vector<Simd>& supported_simds();

/// Runs a Conv on one of `supported_simds()`. The choice changes no value.
void execute(const isa::Conv& conv, ConstBytes sram, Bytes accumulators, Simd simd);

/// The form of the register tile. Lanes are always output channels.
enum class TileForm {
  shared,    ///< Several pixels; all lanes take the same input.
  single,    ///< One pixel, with enough lanes to hide the latency of their chains.
  per_lane,  ///< Several pixels; each lane has its own input, so the lanes can span groups.
};

/// The weights of some consecutive steps of the chains, for `Kernel::lanes` output channels.
struct Panel {
  const std::byte* weights = nullptr;          ///< As stored.
  int64_t pitch = 0;                           ///< Bytes between steps.
  const std::uint32_t* zero_points = nullptr;  ///< One a lane; integers only.
};

/// Advances the chains of every pixel by one panel. At step k, pixel p reads the word
/// `inputs[pixel_offsets[p] + step_offsets[k]]`.
struct Sweep {
  const std::byte* inputs = nullptr;
  std::span<const int64_t> pixel_offsets;
  std::span<const int64_t> step_offsets;
  std::byte* sums = nullptr;  ///< Words, [pixel][lane].
  int64_t sums_pitch = 0;     ///< Bytes between pixels.
  bool accumulate = false;
};

struct Kernel {
  int64_t lanes = 0;
  int64_t most_steps = 0;  ///< Of one call.
  void (*multiply)(const Panel& panel, const Sweep& sweep) = nullptr;
};

Kernel kernel_for(Simd simd, ElementType weight_type, TileForm form);

}  // namespace stridesim::models
