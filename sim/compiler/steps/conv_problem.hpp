#pragma once

#include <array>
#include <optional>

#include "base/tap_parts.hpp"
#include "compiler/steps/view.hpp"
#include "isa/cost/weights.hpp"
#include "schedule/schedule.hpp"

namespace stridesim::compiler {

using schedule::kPixelAxes;
using schedule::PerPixelAxis;

/// Every Conv is compiled over batch, depth, height and width, with the channel axis after them.
inline constexpr std::size_t kHeightAxis = kPixelAxes - 2;
inline constexpr std::size_t kWidthAxis = kPixelAxes - 1;
inline constexpr std::size_t kChannelAxis = kPixelAxes;

inline const AxisOrder& pixels_then_channels() {
  static const AxisOrder order = row_major(kPixelAxes + 1);
  return order;
}

/// How the input is fetched along the axes with stride > kernel.
enum class Sampling {
  none,    ///< There is no such axis.
  sliced,  ///< The loads keep the taps, in the slice unit if there is one.
  skip,    ///< The engine's own logic keeps the taps, where the plan says so.
  dense,   ///< Every pixel from the first window to the last is fetched.
};

/// A Conv with views of its operands, but for the weights, whose layout follows the tiles.
struct ConvProblem {
  View input;
  View output;
  std::optional<View> residual;

  // Lists with an entry for each output channel.
  std::optional<View> bias;
  std::optional<View> scales;
  std::optional<View> weight_zero_points;

  std::optional<View> table;

  ElementType weight_type = ElementType::fp16;
  Sparsity sparsity;
  isa::WeightCoding coding;
  bool has_weights_in_sram = false;  ///< The network computes them, and they stayed on chip.
  double weights_dram_share = 1;     ///< As that of a View.

  PerPixelAxis<Window> windows;
  /// The engine takes each block of channels in these parts of the kernel, an instruction for each.
  PerPixelAxis<std::optional<TapParts>> parts;
  PerPixelAxis<int64_t> outputs{};               ///< Those that are computed.
  PerPixelAxis<int64_t> keep_every{1, 1, 1, 1};  ///< Those that `output` holds.
  PerPixelAxis<int64_t> origin{};  ///< The first computed output, if this is a band of a layer.
  int64_t groups = 1;
  int64_t channels = 1;  ///< Inputs of a group.
  int64_t filters = 1;   ///< Outputs of a group.
  /// Group g is image g of the input and the output, and not a range of their channels.
  bool is_stack = false;
  Sampling sampling = Sampling::none;
  bool fetches_whole_rows = false;  ///< Although a `skip` engine could skip within them.
  bool is_part = false;             ///< It stands for a stripe, or for a core's share, of the rows.
  bool keeps_weights = false;       ///< They stay on chip from stripe to stripe, as the lists do.
  double padded_ends = 0;  ///< For a stripe: those of its image, divided by the number of stripes.
  float fill = 0;
  int64_t input_zero_point = 0;
  int64_t output_zero_point = 0;
  Clamp clamp;
  Clamp residual_clamp;

  int64_t pixels() const { return outputs[0] * outputs[1] * outputs[2] * outputs[3]; }
  int64_t taps() const { return windows[1].kernel * windows[2].kernel * windows[3].kernel; }
  /// The positions in `output` of the kept ones among some computed outputs; there may be none.
  Range kept(std::size_t axis, Range computed) const {
    const int64_t first = ceil_div(computed.first + origin[axis], keep_every[axis]);
    return {first, ceil_div(computed.end() + origin[axis], keep_every[axis]) - first};
  }

  bool has_parts() const { return parts[1] || parts[2] || parts[3]; }
  bool pads() const { return std::ranges::any_of(windows, &Window::pads); }

  /// Whether the tiles along `axis` hold only the taps, because its stride exceeds its kernel.
  bool samples(std::size_t axis) const {
    if (fetches_whole_rows && axis + 1 == kPixelAxes) return false;
    return windows[axis].has_large_stride() && sampling != Sampling::dense;
  }
};

}  // namespace stridesim::compiler
