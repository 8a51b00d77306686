#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "base/element.hpp"
#include "base/fixed_point.hpp"
#include "base/function.hpp"
#include "base/tap_parts.hpp"
#include "stridesim/tensor.hpp"

// The few operations that a graph is made of. Every source operator is written in terms of these,
// so the evaluator, the passes and the compiler know nothing of operators. Shapes are ONNX's:
// batch, channel, then the spatial axes.
namespace stridesim::graph {

inline constexpr std::size_t kLeadingAxes = 2;  ///< Batch and channel.

enum class AutoPad { notset, valid, same_upper, same_lower };
constexpr auto names_of(AutoPad /*tag*/) {
  return spelled("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER");
}

/// What a Conv on 8-bit operands adds. Its sums and bias are int32. Its result is their total in
/// int32, or their exact total times `scales` as a float, or that rounded to 8 bits. Its clamps
/// work on stored values.
struct IntegerConv {
  int64_t input_zero_point = 0;             ///< Taken from each input, and so the padding.
  std::vector<int64_t> weight_zero_points;  ///< For each output channel. Empty if all are 0.
  std::vector<float> scales;                ///< For each output channel. Empty for int32 results.
  int64_t output_zero_point = 0;
  /// Gives the 256 values that replace an 8-bit result, by its byte. Empty if there is no table.
  std::function<Tensor()> table;
  std::vector<Multiplier> multipliers;  ///< If there are any, they stand in for `scales`.
};

/// Which operands of a step on real numbers are stored as quantised integers.
struct QuantizedOperands {
  std::array<std::optional<Quantization>, 3> inputs;
  std::optional<Quantization> output;
  /// The result divided by the output's scale is rounded to this, and only then to a whole number.
  ElementType quotient_type = ElementType::fp32;
  std::optional<FixedPoint> fixed_point;  ///< The step then never leaves the integers.

  bool operator==(const QuantizedOperands&) const = default;
};

/// A convolution over 0 to 3 spatial axes; with none it is x[M, K] times the transpose of w[N, K].
/// The result is residual_clamp(clamp(x ∗ w + bias) + residual).
struct Conv {
  /// Positions in Node::inputs, which has all four. The last two may be kNoValue.
  enum Input { kInput, kWeights, kBias, kResidual };

  std::vector<Window> windows;  ///< One for each spatial axis, with `auto_pad` resolved.
  int64_t groups = 1;
  AutoPad auto_pad = AutoPad::notset;  ///< As the source spelled it, for hardware limits.
  /// For a ConvTranspose, which became this Conv: its largest pad in the source, for limits too.
  std::optional<int64_t> transposed_pad;
  /// For each spatial axis, the input's positions lie this far apart, with zeros between them.
  /// Empty if they are adjacent.
  Shape spread;
  Clamp clamp;
  Clamp residual_clamp;
  bool is_wide = false;  ///< It multiplies in fp32, whatever the network's precision.

  /// For each spatial axis, only every nth output is kept, from the first. Empty keeps them all.
  Shape keep_every;

  /// For each spatial axis, the parts that the engine takes the kernel in. Empty if it is whole.
  std::vector<std::optional<TapParts>> parts;

  IntegerConv integer;

  /// The windows that the engine sees, or those of the largest part.
  std::vector<Window> engine_windows() const {
    std::vector<Window> seen = windows;
    for (std::size_t axis = 0; axis < parts.size(); ++axis) {
      if (const std::optional<TapParts>& along = parts[axis])
        seen[axis] = along->window_of(windows[axis], along->most).window;
    }
    return seen;
  }

  /// The windows of the kept outputs along a spatial axis.
  Window kept_windows(std::size_t axis) const {
    Window window = windows[axis];
    if (!keep_every.empty()) window.stride *= keep_every[axis];
    return window;
  }
};

/// Folds a window into each output. Padding changes no result.
struct Pool {
  Reduction reduction = Reduction::max;
  std::vector<Window> windows;  ///< One for every axis, so reductions are pools too.
  float divisor = 1;
  QuantizedOperands quantized;
};

/// Inputs broadcast as in NumPy. A result that is quantised may first be rounded to a `grid`, and
/// then clamped.
struct Elementwise {
  Function function = Function::copy;
  float alpha = 0;
  float beta = 0;
  QuantizedOperands quantized;
  std::optional<Grid> grid;
  Clamp clamp;
};

/// Along one axis, each output is a weighted sum of `taps` neighbouring positions.
struct Filter {
  int64_t axis = 0;
  int64_t length = 1;  ///< Of the input.
  int64_t taps = 1;
  std::vector<int64_t> firsts;  ///< By output. A tap outside the input takes the nearest position.
  std::vector<double> weights;  ///< [output][tap]. Empty if one tap is taken as it is.

  int64_t outputs() const { return std::ssize(firsts); }
  int64_t position(int64_t output, int64_t tap) const {
    return std::clamp<int64_t>(firsts[output] + tap, 0, length - 1);
  }
};

/// Applies at least one filter, each to an axis of its own, in turn. Sums are made tap by tap, in
/// fp32. Either all the filters have weights, or none has.
struct Resample {
  std::vector<std::shared_ptr<const Filter>> filters;
  QuantizedOperands quantized;

  bool interpolates() const { return !filters.front()->weights.empty(); }
};

struct Pad {
  Shape before;  ///< For every axis; never negative.
  Shape after;
  float value = 0;

  bool operator==(const Pad&) const = default;
};

/// Keeps the taps of each whole window: out[o · kernel + t] = in[o · stride + t · dilation].
struct StrideSlice {
  std::vector<Window> windows;  ///< One for every axis, without padding.

  bool operator==(const StrideSlice&) const = default;
};

/// The same elements in row-major order.
struct Reshape {
  Shape shape;
};

/// Output axis i is input axis order[i].
struct Transpose {
  std::vector<int64_t> order;
};

/// Along each axis, `count` positions from `first` in steps of `step`, which is positive.
struct Slice {
  Shape first;
  Shape step;
  Shape count;
};

/// Output position i along `axis` is input position indices[i].
struct Gather {
  int64_t axis = 0;
  std::vector<int64_t> indices;
};

/// The same with indices that are data: the second input, a list. A negative one counts from the
/// end.
struct Lookup {
  int64_t axis = 0;
};

/// The first input, with the second in place of its positions along `axis` from some start on. The
/// third input lists the start: one in all, or one for each position along axis 0.
struct Overwrite {
  int64_t axis = 0;
};

/// Where along `axis` the first few elements in the order of `ranking` are.
struct Sort {
  int64_t axis = 0;
  Ranking ranking;
};

/// Joins any number of inputs along `axis`.
struct Concat {
  int64_t axis = 0;
  bool interleaves = false;  ///< The inputs take turns, a position each.
};

using Primitive = std::variant<Conv, Pool, Elementwise, Pad, StrideSlice, Reshape, Transpose, Slice,
                               Gather, Lookup, Sort, Concat, Resample, Overwrite>;

/// Refuses a window that is malformed, or so large that its arithmetic could overflow.
void check_window(const Window& window);

/// The output's shape. Refuses inputs that do not fit, in words that make sense of the source
/// operator. An absent optional input is null.
Shape infer_shape(const Primitive& primitive, const std::vector<const Shape*>& inputs);

}  // namespace stridesim::graph
