// Resize and Upsample: a filter for each axis that changes.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "graph/operators/building.hpp"
#include "graph/operators/resampling.hpp"
#include "graph/operators/table.hpp"

namespace stridesim::graph {
namespace {

enum class AspectPolicy { stretch, not_larger, not_smaller };
constexpr auto names_of(AspectPolicy /*tag*/) {
  return spelled("stretch", "not_larger", "not_smaller");
}

using Axes = std::vector<ResampledAxis>;

Axes unchanged_axes(Context& call, const std::vector<int64_t>& positions) {
  const Shape shape = call.shape(call.input(0));
  if (element_count(shape) == 0) throw Error("", "an empty tensor cannot be resized");
  Axes axes;
  for (const int64_t axis : positions) axes.push_back({.axis = axis, .length = shape[axis]});
  return axes;
}

void set_outputs(ResampledAxis& axis, double outputs) {
  if (std::isnan(outputs) || outputs < 1 || outputs > kPositionLimit) {
    throw Error("", fmt::format("it makes axis {} {} long, which is outside 1 to {}", axis.axis,
                                outputs, kPositionLimit));
  }
  axis.outputs = static_cast<int64_t>(outputs);
}

void apply_scales(Axes& axes, const std::vector<double>& scales) {
  check_length("scales", scales.size(), axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    axes[i].scale = scales[i];
    // ONNX infers the size in fp32, where 10 · 0.7 is 7.
    set_outputs(axes[i], static_cast<float>(axes[i].exact_outputs()));
  }
}

void apply_sizes(Axes& axes, const Shape& sizes, AspectPolicy policy) {
  check_length("sizes", sizes.size(), axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    set_outputs(axes[i], static_cast<double>(sizes[i]));
    axes[i].scale = static_cast<double>(sizes[i]) / static_cast<double>(axes[i].length);
  }
  if (policy == AspectPolicy::stretch || axes.empty()) return;
  const auto extremes = std::ranges::minmax(axes, {}, &ResampledAxis::scale);
  for (ResampledAxis& axis : axes) {
    axis.scale = (policy == AspectPolicy::not_larger ? extremes.min : extremes.max).scale;
    set_outputs(axis, std::round(axis.exact_outputs()));
  }
}

void apply_region(Axes& axes, const std::vector<double>& region) {
  check_length("roi", region.size(), 2 * axes.size());
  if (!std::ranges::all_of(region, [](double bound) { return std::isfinite(bound); })) {
    throw Error("", "'roi' must be finite");
  }
  for (std::size_t i = 0; i < axes.size(); ++i) {
    axes[i].start = region[i];
    axes[i].end = region[axes.size() + i];
  }
}

/// Whether each position only stands several times in a row.
bool only_repeats(const ResampledAxis& axis, const Resampling& method) {
  if (method.mode != Interpolation::nearest || axis.outputs % axis.length != 0) return false;
  int64_t output = 0;
  return std::ranges::all_of(method.filter_of(axis).firsts, [&](int64_t position) {
    return position == output++ / (axis.outputs / axis.length);
  });
}

/// One broadcast, which reads each pixel once and writes whole rows.
ValueId repeat_pixels(Context& call, ValueId x, Axes axes) {
  Shape result = call.shape(x);
  Shape cells = result;
  Shape repeats(result.size(), 1);
  std::ranges::sort(axes, std::ranges::greater{}, &ResampledAxis::axis);
  for (const ResampledAxis& axis : axes) {
    result[axis.axis] = axis.outputs;
    cells.insert(cells.begin() + axis.axis + 1, 1);
    repeats.insert(repeats.begin() + axis.axis + 1, axis.outputs / axis.length);
  }
  return call.reshape(expanded(call, call.reshape(x, cells), repeats), result);
}

ValueId resample(Context& call, Axes axes, const Resampling& method) {
  ValueId x = call.input(0);
  const ElementType type = call.type(x);
  const bool rounds = method.mode != Interpolation::nearest && !is_float(type);
  if (rounds && !is_8_bit(type)) {
    throw Error("", fmt::format("{} can only be resized with mode nearest", name_of(type)));
  }
  std::erase_if(axes, [](const ResampledAxis& axis) { return axis.is_unchanged(); });
  const auto repeats = [&](const ResampledAxis& axis) { return only_repeats(axis, method); };
  if (call.rank(x) + std::ssize(axes) <= kRankLimit && std::ranges::all_of(axes, repeats))
    return repeat_pixels(call, x, axes);
  Resample step;
  for (const ResampledAxis& axis : axes) {
    Filter filter = method.filter_of(axis);
    if (filter.weights.empty() && rise_evenly(filter.firsts)) {
      x = gathered(call, x, axis.axis, std::move(filter.firsts));  // A view.
    } else {
      step.filters.push_back(std::make_shared<Filter>(std::move(filter)));
    }
  }
  if (step.filters.empty()) return x;
  if (!rounds) return call.emit(step, {x});
  if (method.mode == Interpolation::linear || method.antialias) {
    call.warn(
        "it rounds once, to the nearest integer, as ONNX's reference does; onnxruntime rounds "
        "otherwise, and gives other values");
  }
  return mapped(call, Function::round, {call.emit_internal(step, {x})}, type);
}

// Outputs that a region puts outside the input take `fill`.
ValueId extrapolate(Context& call, ValueId y, const ResampledAxis& axis, const Resampling& method,
                    float fill) {
  std::vector<double> inside(axis.outputs);
  for (int64_t output = 0; output < axis.outputs; ++output) {
    const double at = method.source_of(axis, output);
    inside[output] = at >= 0 && at <= static_cast<double>(axis.length - 1) ? 1 : 0;
  }
  if (std::ranges::min(inside) == 1) return y;
  const ValueId mask = call.constant(Tensor::from_reals(
      ElementType::boolean, along(axis.axis, call.rank(y), axis.outputs), inside));
  return call.emit(Elementwise{Function::select}, {mask, y, call.coefficient(fill)}, call.type(y));
}

// Upsample, and Resize in opset 10. ONNX left their rounding open, so it is onnxruntime's.
ValueId upsample(Context& call) {
  const Resampling method{.mode = call.choice("mode", Interpolation::nearest),
                          .coordinates = Coordinates::asymmetric,
                          .rounding = Rounding::floor,
                          .shrinks_upward = true};
  Axes axes = unchanged_axes(call, first_positions(call.rank(call.input(0))));
  if (call.opset() >= 9) {
    apply_scales(axes, call.input_reals("scales", 1));
  } else if (const auto scales = call.attribute<std::vector<double>>("scales")) {
    apply_scales(axes, *scales);
  } else {
    apply_scales(axes, {1, 1, call.real("height_scale", 0), call.real("width_scale", 0)});
  }
  return resample(call, axes, method);
}

Axes read_axes(Context& call, const Resampling& method) {
  const int64_t rank = call.rank(call.input(0));
  Axes axes =
      unchanged_axes(call, resolve_axes(call.integers("axes", first_positions(rank)), rank));
  const AspectPolicy policy = call.choice("keep_aspect_ratio_policy", AspectPolicy::stretch);
  const auto scales = call.has_input(2) ? call.input_reals("scales", 2) : std::vector<double>{};
  const Shape sizes = call.has_input(3) ? call.input_integers("sizes", 3) : Shape{};
  if (scales.empty() == sizes.empty()) throw Error("", "it needs either scales or sizes");
  if (sizes.empty()) {
    apply_scales(axes, scales);
  } else {
    apply_sizes(axes, sizes, policy);
  }
  call.optional_input(1);  // The region means nothing to the other modes.
  if (method.coordinates == Coordinates::tf_crop_and_resize) {
    apply_region(axes, call.input_reals("roi", 1));
  }
  return axes;
}

ValueId resize(Context& call) {
  if (call.opset() < 11) return upsample(call);
  const Resampling method{
      .mode = call.choice("mode", Interpolation::nearest),
      .coordinates = call.choice("coordinate_transformation_mode", Coordinates::half_pixel),
      .rounding = call.choice("nearest_mode", Rounding::round_prefer_floor),
      .cubic_a = call.real("cubic_coeff_a", -0.75F),
      .exclude_outside = call.flag("exclude_outside"),
      .antialias = call.flag("antialias")};
  const float fill = call.real("extrapolation_value", 0);
  const Axes axes = read_axes(call, method);
  if (method.coordinates == Coordinates::align_corners &&
      std::ranges::any_of(axes, &ResampledAxis::is_fractional)) {
    call.warn(
        "align_corners uses the size before rounding, as ONNX's own tests do; onnxruntime and "
        "PyTorch use the rounded size, and give other values");
  }
  ValueId y = resample(call, axes, method);
  if (method.coordinates != Coordinates::tf_crop_and_resize) return y;
  for (const ResampledAxis& axis : axes) y = extrapolate(call, y, axis, method, fill);
  return y;
}

}  // namespace

std::vector<Operator> resize_operators() {
  return {
      {"Resize",
       "nearest, linear and cubic in every coordinate mode, with axes and antialias; on 8 bits too",
       resize},
      {"Upsample", "nearest and linear", upsample},
  };
}

}  // namespace stridesim::graph
