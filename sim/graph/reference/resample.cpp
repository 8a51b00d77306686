// Each tap of a filter is a Gather, times a vector of weights.

#include "graph/evaluator.hpp"
#include "graph/reference/kernels.hpp"

namespace stridesim::graph::reference {
namespace {

Tensor under_tap(const Tensor& x, const Filter& filter, int64_t tap) {
  Gather gather{filter.axis};
  for (int64_t output = 0; output < filter.outputs(); ++output)
    gather.indices.push_back(filter.position(output, tap));
  return evaluate(gather, {&x}, x.type());
}

Tensor weights_of_tap(const Filter& filter, int64_t tap, std::size_t rank) {
  Shape shape(rank, 1);
  shape[filter.axis] = filter.outputs();
  std::vector<double> weights(filter.outputs());
  for (int64_t output = 0; output < filter.outputs(); ++output)
    weights[output] = filter.weights[output * filter.taps + tap];
  return Tensor::from_reals(ElementType::fp32, shape, weights);
}

Tensor filtered(const Tensor& x, const Filter& filter, ElementType type) {
  if (filter.weights.empty()) return under_tap(x, filter, 0);
  Tensor sum;
  for (int64_t tap = 0; tap < filter.taps; ++tap) {
    const Tensor terms = under_tap(x, filter, tap);
    const Tensor weights = weights_of_tap(filter, tap, x.shape().size());
    const ElementType held = tap + 1 == filter.taps ? type : ElementType::fp32;
    sum = tap == 0 ? evaluate(Elementwise{Function::multiply}, {&terms, &weights}, held)
                   : evaluate(Elementwise{Function::affine}, {&terms, &weights, &sum}, held);
  }
  return sum;
}

}  // namespace

Tensor compute(const Resample& resample, const Operands& operands) {
  Tensor x = *operands.inputs[0];
  for (const auto& filter : resample.filters)
    x = filtered(x, *filter, filter == resample.filters.back() ? operands.type : ElementType::fp32);
  return x.converted(operands.type);
}

}  // namespace stridesim::graph::reference
