// The primitives that only move elements, whatever their type.

#include "base/strided.hpp"
#include "graph/reference/kernels.hpp"

namespace stridesim::graph::reference {
namespace {

Pitches pitches_of(const Tensor& tensor) {
  return dense_pitches(tensor.shape(), bytes_of(tensor.type()));
}

// The elements that the loops `counts` visit in `source`, in that order, as a tensor of `shape`.
Tensor gather(const Tensor& source, const Shape& counts, const Pitches& pitches, const Shape& shape,
              int64_t offset_bytes = 0) {
  Tensor result(source.type(), shape);
  const int64_t element_bytes = bytes_of(source.type());
  perform(copy_between(counts, element_bytes, pitches, dense_pitches(counts, element_bytes)),
          source.data() + offset_bytes, result.data());
  return result;
}

// Copies `count` positions along `axis` between tensors that agree on the other axes.
void copy_slab(const Tensor& source, int64_t from, Tensor& target, int64_t to, int64_t axis,
               int64_t count) {
  const int64_t pitch = pitches_of(target)[axis];
  const int64_t rows = element_count({target.shape().begin(), target.shape().begin() + axis});
  perform({from * pitch,
           to * pitch,
           count * pitch,
           {{rows, source.shape()[axis] * pitch, target.shape()[axis] * pitch}}},
          source.data(), target.data());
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

Tensor compute(const Slice& slice, const Operands& operands) {
  const Tensor input = operands.inputs[0]->converted(operands.type);
  Pitches pitches = pitches_of(input);
  int64_t offset_bytes = 0;
  for (std::size_t axis = 0; axis < pitches.size(); ++axis) {
    offset_bytes += slice.first[axis] * pitches[axis];
    if (slice.count[axis] > 1) pitches[axis] *= slice.step[axis];
  }
  return gather(input, operands.shape, pitches, operands.shape, offset_bytes);
}

Tensor compute(const Gather& selection, const Operands& operands) {
  const Tensor input = operands.inputs[0]->converted(operands.type);
  Tensor result(operands.type, operands.shape);
  int64_t position = 0;
  for (const int64_t index : selection.indices)
    copy_slab(input, index, result, position++, selection.axis, 1);
  return result;
}

Tensor compute(const Lookup& lookup, const Operands& operands) {
  Gather selection{lookup.axis, operands.inputs[1]->integers()};
  const int64_t length = operands.inputs[0]->shape()[lookup.axis];
  for (int64_t& index : selection.indices) index = resolve_index(index, length);
  return compute(selection, operands);
}

Tensor compute(const Overwrite& overwrite, const Operands& operands) {
  const Tensor old = operands.inputs[0]->converted(operands.type);
  const Tensor rows = operands.inputs[1]->converted(operands.type);
  const std::vector<int64_t> starts = operands.inputs[2]->integers();
  Tensor result(operands.type, operands.shape);
  std::copy_n(old.data(), old.size_bytes(), result.data());
  const Pitches from = pitches_of(rows);
  const Pitches to = pitches_of(result);
  const int64_t choices = operands.shape[overwrite.axis] - rows.shape()[overwrite.axis] + 1;
  Shape part = rows.shape();
  part[0] /= std::ssize(starts);
  for (int64_t i = 0; i < std::ssize(starts); ++i) {
    const int64_t offset = i * to[0] + resolve_index(starts[i], choices) * to[overwrite.axis];
    perform(copy_between(part, bytes_of(operands.type), from, to), rows.data() + i * from[0],
            result.data() + offset);
  }
  return result;
}

Tensor compute(const Concat& concat, const Operands& operands) {
  Tensor result(operands.type, operands.shape);
  int64_t position = 0;
  for (const Tensor* input : operands.inputs) {
    const int64_t length = input->shape()[concat.axis];
    const Tensor part = input->converted(operands.type);
    Pitches pitches = pitches_of(result);
    std::byte* first = result.data() + position * pitches[concat.axis];
    if (concat.interleaves) pitches[concat.axis] *= std::ssize(operands.inputs);
    if (length > 0)
      perform(copy_between(part.shape(), bytes_of(part.type()), pitches_of(part), pitches),
              part.data(), first);
    position += concat.interleaves ? 1 : length;
  }
  return result;
}

Tensor spread_out(const Tensor& image, const Shape& spread, double fill) {
  Shape shape = image.shape();
  for (std::size_t i = 0; i < spread.size(); ++i)
    shape[kLeadingAxes + i] = (shape[kLeadingAxes + i] - 1) * spread[i] + 1;
  Tensor result =
      gather(Tensor::from_reals(image.type(), {}, {fill}), shape, Pitches(shape.size()), shape);
  Pitches pitches = pitches_of(result);
  for (std::size_t i = 0; i < spread.size(); ++i) pitches[kLeadingAxes + i] *= spread[i];
  perform(copy_between(image.shape(), bytes_of(image.type()), pitches_of(image), pitches),
          image.data(), result.data());
  return result;
}

}  // namespace stridesim::graph::reference
