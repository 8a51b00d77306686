// The short-time Fourier transform, as a strided Conv whose filters are the windowed waves.

#include <cmath>
#include <numbers>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/operators/building.hpp"
#include "graph/operators/table.hpp"

namespace stridesim::graph {
namespace {

/// (bins · 2) × parts × length: each bin's real and imaginary part, from those of the signal.
ValueId fourier_filters(Context& call, int64_t bins, int64_t parts, int64_t length) {
  const Shape shape{2 * bins, parts, length};
  return call.lazy_constant(shape, ElementType::fp32, [=] {
    std::vector<double> taps(element_count(shape));
    for (int64_t i = 0; i < std::ssize(taps); ++i) {
      const int64_t filter = i / length / parts;
      const int64_t quarter_turns = filter % 2 - i / length % parts;
      const double turns =
          static_cast<double>(filter / 2 * (i % length) % length) / static_cast<double>(length) +
          static_cast<double>(quarter_turns) / 4;
      taps[i] = std::cos(2 * std::numbers::pi * turns);
    }
    return Tensor::from_reals(ElementType::fp32, shape, taps);
  });
}

int64_t stft_size(Context& call, const std::string& name, std::size_t position) {
  const Shape size = call.input_integers(name, position);
  if (size.size() == 1 && size[0] >= 1 && size[0] <= kPositionLimit) return size[0];
  throw Error("", fmt::format("'{}' must be one number from 1 to {}", name, kPositionLimit));
}

ValueId stft(Context& call) {
  const ValueId x = call.input(0);
  Shape shape = call.shape(x);
  if (shape.size() == 2) shape.push_back(1);
  const bool is_onesided = call.flag("onesided", true);
  if (shape.size() != 3 || (shape[2] != 1 && (shape[2] != 2 || is_onesided))) {
    throw Error("",
                fmt::format("the signal ({}) must be batch × length × 1, or × 2 if 'onesided' is 0",
                            describe(call.shape(x))));
  }
  const int64_t length = call.has_input(3) ? stft_size(call, "frame_length", 3)
                                           : element_count(call.shape(call.input(2)));
  const int64_t bins = is_onesided ? length / 2 + 1 : length;
  ValueId filters = fourier_filters(call, bins, shape[2], length);
  if (call.has_input(2)) {
    filters = mapped(call, Function::multiply, {filters, call.reshape(call.input(2), {length})});
  }
  const Conv frames{.windows = {{.kernel = length, .stride = stft_size(call, "frame_step", 1)}}};
  const ValueId y = call.emit(frames, {transposed(call, call.reshape(x, shape), {0, 2, 1}),
                                       converted(call, filters, call.type(x)), kNoValue, kNoValue});
  call.add_macs(saturating_mul(element_count(call.shape(y)), shape[2] * length));
  return call.reshape(transposed(call, y, {0, 2, 1}), {shape[0], call.shape(y)[2], bins, 2});
}

}  // namespace

std::vector<Operator> fourier_operators() {
  return {
      {"STFT", "A real or complex signal, as a Conv with the windowed waves as its filters", stft}};
}

}  // namespace stridesim::graph
