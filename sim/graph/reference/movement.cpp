// The primitives that only move elements, whatever their type.

#include "base/strided.hpp"
#include "graph/reference/kernels.hpp"

namespace stridesim::graph::reference {
namespace {

Pitches pitches_of(const Tensor& tensor) {
  return dense_pitches(tensor.shape(), bytes_of(tensor.type()));
}

// The elements that the loops `counts` visit in `source`, in that order, as a tensor of `shape`.
Tensor gather(const Tensor& source, const Shape& counts, const Pitches& pitches,
              const Shape& shape) {
  Tensor result(source.type(), shape);
  const int64_t element_bytes = bytes_of(source.type());
  perform(copy_between(counts, element_bytes, pitches, dense_pitches(counts, element_bytes)),
          source.data(), result.data());
  return result;
}

}  // namespace

Tensor compute(const Pad& pad, const Operands& operands) {
  const Tensor input = operands.inputs[0]->converted(operands.type);
  const Tensor fill = Tensor::from_reals(operands.type, {}, {pad.value});
  Tensor result = gather(fill, {element_count(operands.shape)}, {0}, operands.shape);
  if (input.count() == 0) return result;

  const Pitches pitches = pitches_of(result);
  StridedCopy copy =
      copy_between(input.shape(), bytes_of(operands.type), pitches_of(input), pitches);
  for (std::size_t axis = 0; axis < pitches.size(); ++axis) {
    copy.target += pad.before[axis] * pitches[axis];
  }
  perform(copy, input.data(), result.data());
  return result;
}

Tensor compute(const StrideSlice& slice, const Operands& operands) {
  const Tensor input = operands.inputs[0]->converted(operands.type);
  const Pitches dense = pitches_of(input);
  Shape counts;
  Pitches pitches;
  for (std::size_t axis = 0; axis < dense.size(); ++axis) {
    const Window& window = slice.windows[axis];
    counts.insert(counts.end(), {operands.shape[axis] / window.kernel, window.kernel});
    pitches.insert(pitches.end(), {window.stride * dense[axis], window.dilation * dense[axis]});
  }
  return gather(input, counts, pitches, operands.shape);
}

Tensor compute(const Reshape& reshape, const Operands& operands) {
  return operands.inputs[0]->converted(operands.type).reshaped(reshape.shape);
}

Tensor compute(const Transpose& transpose, const Operands& operands) {
  const Tensor input = operands.inputs[0]->converted(operands.type);
  const Pitches dense = pitches_of(input);
  Pitches pitches;
  for (const int64_t axis : transpose.order) pitches.push_back(dense[axis]);
  return gather(input, operands.shape, pitches, operands.shape);
}

}  // namespace stridesim::graph::reference
