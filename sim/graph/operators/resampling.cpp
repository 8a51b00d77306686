#include "graph/operators/resampling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "base/error.hpp"

namespace stridesim::graph {
namespace {

constexpr double kTapLimit = 256;

double exact_source(Coordinates coordinates, const ResampledAxis& axis, double output) {
  const auto length = static_cast<double>(axis.length);
  const auto outputs = static_cast<double>(axis.outputs);
  const double centred = (output + 0.5) / axis.scale - 0.5;
  switch (coordinates) {
    case Coordinates::half_pixel: return centred;
    case Coordinates::half_pixel_symmetric:
      return centred + length / 2 * (1 - outputs / axis.exact_outputs());
    case Coordinates::pytorch_half_pixel: return outputs > 1 ? centred : 0;
    case Coordinates::align_corners:
      return outputs > 1 ? output * (length - 1) / (axis.exact_outputs() - 1) : 0;
    case Coordinates::asymmetric: return output / axis.scale;
    case Coordinates::tf_half_pixel_for_nn: return centred + 0.5;
    case Coordinates::tf_crop_and_resize: break;
  }
  const double share = outputs > 1 ? output / (outputs - 1) : 0.5;
  return (axis.start + share * (axis.end - axis.start)) * (length - 1);
}

double rounded(double position, Rounding rounding) {
  switch (rounding) {
    case Rounding::round_prefer_floor: return std::ceil(position - 0.5);
    case Rounding::round_prefer_ceil: return std::floor(position + 0.5);
    case Rounding::floor: return std::floor(position);
    case Rounding::ceil: break;
  }
  return std::ceil(position);
}

int64_t nearest_inside(double position, const ResampledAxis& axis) {
  return static_cast<int64_t>(std::clamp(position, 0.0, static_cast<double>(axis.length - 1)));
}

// A triangle, or Keys's cubic (1981).
double weight_at(const Resampling& method, double distance) {
  const double d = std::abs(distance);
  const double a = method.cubic_a;
  if (method.mode == Interpolation::linear) return std::max(1 - d, 0.0);
  if (d <= 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
  return d < 2 ? a * (((d - 5) * d + 8) * d - 4) : 0;
}

Filter interpolating_filter(const Resampling& method, const ResampledAxis& axis) {
  const double squeeze = method.antialias ? std::min(axis.scale, 1.0) : 1;
  const double reach = std::ceil((method.mode == Interpolation::linear ? 1 : 2) / squeeze);
  if (2 * reach > kTapLimit) {
    throw Error("", fmt::format("antialias needs {} taps on axis {}; the limit is {}", 2 * reach,
                                axis.axis, kTapLimit));
  }
  Filter filter{axis.axis, axis.length, static_cast<int64_t>(2 * reach)};
  const auto length = static_cast<double>(axis.length);
  for (int64_t output = 0; output < axis.outputs; ++output) {
    const double source = method.source_of(axis, output);
    double position = std::floor(source) - reach + 1;
    filter.firsts.push_back(static_cast<int64_t>(std::clamp(position, -2 * reach, length)));
    double total = 0;
    for (int64_t tap = 0; tap < filter.taps; ++tap, ++position) {
      const bool excluded = method.exclude_outside && (position < 0 || position >= length);
      total += filter.weights.emplace_back(
          excluded ? 0 : weight_at(method, (position - source) * squeeze));
    }
    for (double& weight : std::span(filter.weights).last(filter.taps))
      weight /= total == 0 ? 1 : total;
  }
  return filter;
}

}  // namespace

// Scales are fp32, so a position that is whole to fp32's precision is meant to be whole.
double Resampling::source_of(const ResampledAxis& axis, int64_t output) const {
  const double position = exact_source(coordinates, axis, static_cast<double>(output));
  return std::abs(position) < std::numeric_limits<float>::epsilon() ? 0
                                                                    : static_cast<float>(position);
}

Filter Resampling::filter_of(const ResampledAxis& axis) const {
  if (mode != Interpolation::nearest) return interpolating_filter(*this, axis);
  const Rounding rule = shrinks_upward && axis.scale < 1 ? Rounding::ceil : rounding;
  Filter filter{axis.axis, axis.length};
  for (int64_t output = 0; output < axis.outputs; ++output) {
    filter.firsts.push_back(nearest_inside(rounded(source_of(axis, output), rule), axis));
  }
  return filter;
}

}  // namespace stridesim::graph
