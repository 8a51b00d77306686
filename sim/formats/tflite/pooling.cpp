// The built-in operators that fold or resample windows.

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "base/text.hpp"
#include "formats/tflite/builtins.hpp"
#include "graph/quantization.hpp"

namespace stridesim::formats::tflite {
namespace {

using graph::Pool;

constexpr int kPoolActivation = 5;

/// Takes stored integers as the numbers that they are.
constexpr Quantization kAsStored{.rounds_away = true};

/// Over an NCHW image. The options give the width first.
Pool pool_of(const Call& call, ValueId image, Reduction reduction) {
  Pool pool{reduction, std::vector<Window>(graph::kLeadingAxes)};
  for (const int axis : {2, 3}) {
    pool.windows.push_back(
        padded_window(call, {call.integer_option(6 - axis), call.integer_option(4 - axis)},
                      call.context().shape(image)[axis]));
  }
  return pool;
}

ValueId max_pool(const Call& call) {
  const ValueId x = call.channels_first(call.stored(0));
  const ValueId y = call.context().emit(pool_of(call, x, Reduction::max), {x});
  return call.channels_last(call.clamped(y, call.activation(kPoolActivation)));
}

ValueId average_pool(const Call& call) {
  graph::Context& context = call.context();
  ValueId x = call.channels_first(call.stored(0));
  Pool pool = pool_of(call, x, Reduction::sum);
  const Window rows = pool.windows[2];
  const Window columns = pool.windows[3];
  const Clamp activation = call.activation(kPoolActivation);
  const ElementType type = context.type(x);
  if (!is_float(type) && !call.input(0).is_quantized())
    throw Error("", "its input must be quantised, or of floats");
  if (!is_float(type) && !rows.pads() && !columns.pads()) {
    pool.divisor = static_cast<float>(rows.kernel * columns.kernel);
    pool.quantized = {
        .inputs = {kAsStored}, .output = kAsStored, .fixed_point = FixedPoint{.clamp = activation}};
    return call.channels_last(context.emit(pool, {x}));
  }
  if (!is_float(type)) x = context.emit(graph::dequantizing(kAsStored), {x}, ElementType::fp32);
  ValueId y = call.onnx(
      "AveragePool", {x},
      {{"kernel_shape", Shape{rows.kernel, columns.kernel}},
       {"strides", Shape{rows.stride, columns.stride}},
       {"pads", Shape{rows.pad_before, columns.pad_before, rows.pad_after, columns.pad_after}}});
  y = call.clamped(y, activation);
  return call.channels_last(is_float(type) ? y
                                           : context.emit(graph::quantizing(kAsStored), {y}, type));
}

/// The division of a mean goes into its multiplier.
Multiplier divided(Multiplier multiplier, int64_t count) {
  const int bits = std::min(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count))) - 1,
                            multiplier.shift - Multiplier::kLeastShift);
  return {static_cast<std::int32_t>((int64_t{multiplier.value} << bits) / count),
          multiplier.shift - bits};
}

ValueId quantized_sum(const Call& call, const Shape& axes, bool is_mean) {
  const Quantization from = quantization_of(call.input(0));
  const Quantization to = quantization_of(call.output());
  const Shape shape = call.shape(0);
  int64_t count = 1;
  for (const int64_t axis : axes) count *= is_mean ? std::max<int64_t>(shape[axis], 1) : 1;
  const FixedPoint fixed{.result =
                             divided(Multiplier::nearest(double{from.scale} / to.scale), count)};
  Pool pool = graph::reduction_over(shape, axes, Reduction::sum);
  pool.quantized = {.inputs = {from}, .output = to, .fixed_point = fixed};
  const ValueId y = call.context().emit(pool, {call.stored(0)}, call.output().type);
  return call.options().flag(0) || axes.empty() ? y : call.onnx("Squeeze", {y, call.list(axes)});
}

Build reduce(std::string_view op) {
  return [=](const Call& call) {
    Shape axes = call.integers("axes", 1);
    for (int64_t& axis : axes) axis = graph::resolve_axis(axis, std::ssize(call.shape(0)));
    std::ranges::sort(axes);
    axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
    if (call.is_quantized() && (op == "ReduceMean" || op == "ReduceSum"))
      return quantized_sum(call, axes, op == "ReduceMean");
    const bool on_reals = op == "ReduceProd";
    const ValueId y = call.onnx(op, {on_reals ? call.real(0) : call.stored(0), call.list(axes)},
                                {{"keepdims", int64_t{call.options().flag(0) ? 1 : 0}},
                                 {"noop_with_empty_axes", int64_t{1}}});
    return on_reals ? call.result(y) : y;
  };
}

Build arg_extreme(std::string_view op) {
  return [=](const Call& call) {
    return call.result(call.onnx(op, {call.stored(0)},
                                 {{"axis", call.integer("axis", 1)}, {"keepdims", int64_t{0}}}));
  };
}

/// How the outputs along one axis of a resized image lie over its inputs.
struct Stretch {
  int64_t axis = 0;
  int64_t length = 1;
  int64_t outputs = 1;
  bool aligns_corners = false;
  bool has_half_pixels = false;

  int64_t gap() const { return aligns_corners && outputs > 1 ? 1 : 0; }
  float scale() const {
    return static_cast<float>(length - gap()) / static_cast<float>(outputs - gap());
  }
  float centre(int64_t output) const {
    return (static_cast<float>(output) + (has_half_pixels ? 0.5F : 0)) * scale();
  }

  graph::Filter nearest() const {
    graph::Filter filter{axis, length};
    for (int64_t output = 0; output < outputs; ++output) {
      const float place = aligns_corners ? std::round(centre(output)) : centre(output);
      filter.firsts.push_back(std::min(static_cast<int64_t>(place), length - 1));
    }
    return filter;
  }

  /// The kernels for signed integers work out positions to ten binary places.
  double source(int64_t output, bool is_signed) const {
    if (!is_signed) return centre(output) - (has_half_pixels ? 0.5F : 0);
    constexpr int64_t kOne = 1024;
    const int64_t step = (kOne * (length - gap()) + (outputs - gap()) / 2) / (outputs - gap());
    const int64_t place = output * step + (has_half_pixels ? step / 2 - kOne / 2 : 0);
    return static_cast<double>(place) / kOne;
  }

  graph::Filter bilinear(bool is_signed) const {
    graph::Filter filter{axis, length, 2};
    for (int64_t output = 0; output < outputs; ++output) {
      const double place =
          std::clamp(source(output, is_signed), 0.0, static_cast<double>(length - 1));
      const double share = place - std::floor(place);
      filter.firsts.push_back(static_cast<int64_t>(place));
      filter.weights.insert(filter.weights.end(), {1 - share, share});
    }
    return filter;
  }
};

bool only_repeats(const graph::Filter& filter) {
  int64_t output = 0;
  return filter.taps == 1 && filter.outputs() % filter.length == 0 &&
         std::ranges::all_of(filter.firsts, [&](int64_t position) {
           return position == output++ / (filter.outputs() / filter.length);
         });
}

/// How many binary places the weighted sums can have.
int places_of(const graph::Resample& step) {
  int total = 0;
  for (const auto& filter : step.filters) {
    int places = 0;
    for (const double weight : filter->weights) {
      while (std::fmod(std::ldexp(weight, places), 1) != 0) ++places;
    }
    total += places;
  }
  return total;
}

/// Sums of int8 with 20 binary places do not fit in fp32. Those for the upper and for the lower
/// five places of one filter's weights do, and are added as integers.
ValueId resampled_in_halves(graph::Context& context, ValueId x, graph::Resample step) {
  graph::Filter upper = *step.filters.back();
  graph::Filter lower = upper;
  for (std::size_t i = 0; i < upper.weights.size(); ++i) {
    lower.weights[i] = std::fmod(upper.weights[i], 0x1p-5);
    upper.weights[i] -= lower.weights[i];
  }
  constexpr Quantization kFine{0x1p-20F};
  step.quantized.output = kFine;
  std::vector<ValueId> halves;
  for (const graph::Filter& half : {upper, lower}) {
    step.filters.back() = std::make_shared<graph::Filter>(half);
    halves.push_back(context.emit(step, {x}, ElementType::int32));
  }
  const graph::Elementwise sum{
      .function = Function::add,
      .quantized = {.inputs = {kFine, kFine},
                    .output = kAsStored,
                    .fixed_point = FixedPoint{.result = {INT32_MAX, -20}}}};
  return context.emit(sum, halves, ElementType::int8);
}

template <bool IsBilinear>
ValueId resize(const Call& call) {
  constexpr int kAlignCorners = IsBilinear ? 2 : 0;
  const ValueId x = call.channels_first(call.stored(0));
  const ElementType type = call.context().type(x);
  const Shape sizes = call.integers("size", 1);
  graph::check_length("size", sizes.size(), 2);
  Shape shape = call.context().shape(x);
  if (std::ranges::min(sizes) < 1 || element_count(shape) == 0)
    throw Error("",
                fmt::format("it cannot resize {} to {}", describe(call.shape(0)), describe(sizes)));
  const bool interpolates = IsBilinear && shape[2] * shape[3] > 1;
  graph::Resample step;
  for (const int64_t axis : {2, 3}) {
    const Stretch stretch{axis, shape[axis], sizes[axis - 2], call.options().flag(kAlignCorners),
                          call.options().flag(kAlignCorners + 1)};
    graph::check_position_count(stretch.outputs);
    if (std::exchange(shape[axis], stretch.outputs) == stretch.outputs) continue;
    step.filters.push_back(std::make_shared<graph::Filter>(
        interpolates ? stretch.bilinear(!is_float(type) && !is_unsigned(type))
                     : stretch.nearest()));
  }
  if (std::ranges::all_of(step.filters, [](const auto& filter) { return only_repeats(*filter); })) {
    return call.channels_last(call.onnx("Resize", {x, kNoValue, kNoValue, call.list(shape)}));
  }
  if (interpolates && !is_float(type))
    step.quantized = {.inputs = {kAsStored}, .output = kAsStored};
  if (type == ElementType::int8 && places_of(step) > std::numeric_limits<float>::digits - 7)
    return call.channels_last(resampled_in_halves(call.context(), x, step));
  return call.channels_last(call.context().emit(step, {x}));
}

}  // namespace

Builtins pooling_builtins() {
  return {
      {"ARG_MAX", arg_extreme("ArgMax")},  {"ARG_MIN", arg_extreme("ArgMin")},
      {"AVERAGE_POOL_2D", average_pool},   {"MAX_POOL_2D", max_pool},
      {"MEAN", reduce("ReduceMean")},      {"REDUCE_ALL", reduce("ReduceMin")},
      {"REDUCE_ANY", reduce("ReduceMax")}, {"REDUCE_MAX", reduce("ReduceMax")},
      {"REDUCE_MIN", reduce("ReduceMin")}, {"REDUCE_PROD", reduce("ReduceProd")},
      {"RESIZE_BILINEAR", resize<true>},   {"RESIZE_NEAREST_NEIGHBOR", resize<false>},
      {"SUM", reduce("ReduceSum")},
  };
}

}  // namespace stridesim::formats::tflite
