#pragma once

#include "base/integers.hpp"
#include "base/names.hpp"
#include "graph/primitives.hpp"

// The geometry and the filters of ONNX's Resize, along one axis.
namespace stridesim::graph {

enum class Interpolation { nearest, linear, cubic };
constexpr auto names_of(Interpolation /*tag*/) { return spelled("nearest", "linear", "cubic"); }

enum class Coordinates {
  half_pixel,
  half_pixel_symmetric,
  pytorch_half_pixel,
  align_corners,
  asymmetric,
  tf_half_pixel_for_nn,
  tf_crop_and_resize,
};
constexpr auto names_of(Coordinates /*tag*/) {
  return spelled("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                 "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize");
}

enum class Rounding { round_prefer_floor, round_prefer_ceil, floor, ceil };
constexpr auto names_of(Rounding /*tag*/) {
  return spelled("round_prefer_floor", "round_prefer_ceil", "floor", "ceil");
}

struct ResampledAxis {
  int64_t axis = 0;
  int64_t length = 1;
  int64_t outputs = 1;
  double scale = 1;
  double start = 0;  ///< The region that is read, as shares of the axis.
  double end = 1;

  double exact_outputs() const { return scale * static_cast<double>(length); }
  bool is_fractional() const {
    return static_cast<float>(exact_outputs()) != static_cast<float>(outputs);
  }
  bool is_unchanged() const { return scale == 1 && start == 0 && end == 1; }
};

struct Resampling {
  Interpolation mode = Interpolation::nearest;
  Coordinates coordinates = Coordinates::half_pixel;
  Rounding rounding = Rounding::round_prefer_floor;
  bool shrinks_upward = false;  ///< Whether an axis that shrinks rounds up, whatever `rounding` is.
  double cubic_a = -0.75;
  bool exclude_outside = false;
  bool antialias = false;

  /// Where an output lies among the input's positions.
  double source_of(const ResampledAxis& axis, int64_t output) const;

  /// For `nearest` it has one tap, and no weights.
  Filter filter_of(const ResampledAxis& axis) const;
};

}  // namespace stridesim::graph
