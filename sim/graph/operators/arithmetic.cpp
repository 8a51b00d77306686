// Element-wise arithmetic, activations and normalisation.

#include <fmt/format.h>

#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/operators/context.hpp"
#include "graph/operators/table.hpp"

namespace stridesim::graph {
namespace {

constexpr Clamp kOpen;

// Before opset 7, `axis` said where the second input's axes begin among the first's.
ValueId aligned_second_input(Context& call) {
  const ValueId y = call.input(1);
  if (call.opset() >= 7) return y;
  call.allow("broadcast");
  const std::optional<int64_t> axis = call.attribute<int64_t>("axis");
  if (!axis) return y;

  const int64_t rank = call.rank(call.input(0));
  const int64_t wanted_rank = rank - resolve_axis(*axis, rank);
  Shape shape = call.shape(y);
  if (std::ssize(shape) > wanted_rank) {
    throw Error("", fmt::format("input 2 ({}) does not fit at axis {}", describe(shape), *axis));
  }
  shape.resize(wanted_rank, 1);
  return call.reshape(y, shape);
}

template <Function Applied>
ValueId binary(Context& call) {
  return call.emit(Elementwise{Applied}, {call.input(0), aligned_second_input(call)});
}

ValueId clamp(Context& call, float low, float high) {
  return call.emit(Elementwise{Function::clamp, low, high}, {call.input(0)});
}

ValueId clip(Context& call) {
  const float low = call.moved_real("min", 1, 11, kOpen.low);
  return clamp(call, low, call.moved_real("max", 2, 11, kOpen.high));
}

Value per_channel_input(Context& call, std::size_t position, int64_t channels) {
  Value value = call.constant_input(position);
  if (value.shape == Shape{channels}) return value;
  throw Error("", fmt::format("input {} ({}) must have one value for each of {} channels",
                              position + 1, describe(value.shape), channels));
}

ValueId batch_normalization(Context& call) {
  const ValueId x = call.input(0);
  const int64_t channels = call.shape(x)[resolve_axis(1, call.rank(x))];
  const Value gamma = per_channel_input(call, 1, channels);
  const Value beta = per_channel_input(call, 2, channels);
  const Value mean = per_channel_input(call, 3, channels);
  const Value variance = per_channel_input(call, 4, channels);
  const double epsilon = call.real("epsilon", 1e-5F);
  call.allow("momentum");
  call.require("training_mode", 0);
  call.require("spatial", 1);
  call.require("is_test", 1);

  const auto make_scale = [=] {
    std::vector<double> scale = read_constant(gamma).reals();
    const std::vector<double> variances = read_constant(variance).reals();
    for (int64_t c = 0; c < channels; ++c) scale[c] /= std::sqrt(variances[c] + epsilon);
    return scale;
  };
  const auto make_shift = [=] {
    std::vector<double> shift = read_constant(beta).reals();
    const std::vector<double> means = read_constant(mean).reals();
    const std::vector<double> scale = make_scale();
    for (int64_t c = 0; c < channels; ++c) shift[c] -= means[c] * scale[c];
    return shift;
  };
  Shape per_channel(call.rank(x), 1);
  per_channel[1] = channels;
  return call.emit(Elementwise{Function::affine}, {x, call.coefficients(per_channel, make_scale),
                                                   call.coefficients(per_channel, make_shift)});
}

}  // namespace

std::vector<Operator> arithmetic_operators() {
  return {
      {"Add", "x + y, with broadcasting", binary<Function::add>},
      {"BatchNormalization", "Inference with constant statistics", batch_normalization},
      {"Clip", "min(max(x, low), high), with constant bounds", clip},
      {"Relu", "max(x, 0)", [](Context& call) { return clamp(call, 0, kOpen.high); }},
  };
}

}  // namespace stridesim::graph
