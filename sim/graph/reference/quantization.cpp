// The conversions on either side of a quantised step.

#include <algorithm>
#include <cmath>

#include "graph/reference/kernels.hpp"

namespace stridesim::graph::reference {
namespace {

/// change(element, position along `axis`) of every element.
template <class T, class Change>
Tensor changed(const Tensor& tensor, std::size_t axis, Change change) {
  const Shape& shape = tensor.shape();
  const int64_t length = axis < shape.size() ? shape[axis] : 1;
  int64_t run = 1;
  for (std::size_t inner = axis + 1; inner < shape.size(); ++inner) run *= shape[inner];

  const Array<T> input(tensor);
  Array<T> result(shape);
  const int64_t count = tensor.count();
  for (int64_t first = 0; first < count; first += run) {
    const int64_t position = first / run % length;
    std::transform(input.data() + first, input.data() + first + run, result.data() + first,
                   [&](T element) { return change(element, position); });
  }
  return result.tensor();
}

}  // namespace

Tensor dequantize(const Tensor& stored, const Quantization& quantization) {
  const auto real = [&](double element, int64_t /*position*/) {
    const double steps = element - static_cast<double>(quantization.zero_point);
    return static_cast<float>(steps) * quantization.scale;
  };
  return changed<double>(stored, 0, real).converted(ElementType::fp32);
}

Tensor quantize(const Tensor& reals, const Quantization& quantization, ElementType type,
                ElementType quotient_type) {
  const auto divided = [&](float element, int64_t /*position*/) {
    return element / quantization.scale;
  };
  const auto stored = [&](float quotient, int64_t /*position*/) {
    const float whole = quantization.rounds_away ? std::round(quotient) : std::nearbyint(quotient);
    return whole + static_cast<float>(quantization.zero_point);
  };
  const Tensor quotients = changed<float>(reals, 0, divided).converted(quotient_type);
  return changed<float>(quotients, 0, stored).converted(type);
}

Tensor centred(const Tensor& stored, const std::vector<int64_t>& zero_points) {
  if (zero_points.empty()) return stored;
  return changed<double>(stored, 0, [&](double element, int64_t position) {
    return element - static_cast<double>(zero_points[zero_points.size() == 1 ? 0 : position]);
  });
}

Tensor rescaled(const Tensor& sums, const IntegerConv& conv, ElementType type) {
  if (conv.scales.empty()) return sums;
  if (!conv.multipliers.empty()) return rescaled_in_fixed_point(sums, conv, type);
  const Tensor reals = changed<float>(
      sums, 1, [&](float sum, int64_t channel) { return sum * conv.scales[channel]; });
  return is_float(type) ? reals : quantize(reals, {.zero_point = conv.output_zero_point}, type);
}

}  // namespace stridesim::graph::reference
