#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>

#include "graph/reference/kernels.hpp"
#include "graph/taps.hpp"

namespace stridesim::graph::reference {
namespace {

template <class Fold>
Array<double> pool_axis(const Array<double>& input, int64_t axis, const Window& window,
                        double initial, Fold fold) {
  Shape shape = input.tensor().shape();
  const int64_t length = shape[axis];
  const int64_t outer = element_count(Shape(shape.begin(), shape.begin() + axis));
  const int64_t inner = element_count(Shape(shape.begin() + axis + 1, shape.end()));
  shape[axis] = window.outputs(length);

  Array<double> result(shape);
  std::fill_n(result.data(), element_count(shape), initial);
  double* to = result.data();
  for (int64_t block = 0; block < outer; ++block) {
    for (int64_t output = 0; output < shape[axis]; ++output, to += inner) {
      const Taps taps = taps_inside(window, output, length);
      for (int64_t tap = taps.first; tap < taps.end; ++tap) {
        const int64_t row = block * length + tap_position(window, output, tap);
        std::transform(to, to + inner, input.data() + row * inner, to, fold);
      }
    }
  }
  return result;
}

}  // namespace

// Sums and maxima are separable, so each axis is pooled alone.
Tensor compute(const Pool& pool, const Operands& operands) {
  const Tensor& input = *operands.inputs[0];
  // Axes that shrink go first, so that no intermediate outgrows both the input and the result.
  std::vector<int64_t> axes(pool.windows.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::stable_partition(axes.begin(), axes.end(),
                        [&](int64_t axis) { return operands.shape[axis] <= input.shape()[axis]; });

  constexpr double kLowest = -std::numeric_limits<double>::infinity();
  const auto larger = [](double a, double b) { return std::max(a, b); };
  Array<double> pooled(input);
  for (const int64_t axis : axes) {
    const Window& window = pool.windows[axis];
    if (window == Window{}) continue;
    pooled = pool.reduction == Reduction::sum ? pool_axis(pooled, axis, window, 0, std::plus<>())
                                              : pool_axis(pooled, axis, window, kLowest, larger);
  }
  Array<double> result(operands.shape);
  std::transform(pooled.data(), pooled.data() + element_count(operands.shape), result.data(),
                 [&](double total) { return total / pool.divisor; });
  return result.tensor().converted(operands.type);
}

}  // namespace stridesim::graph::reference
