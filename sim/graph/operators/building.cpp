#include "graph/operators/building.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.hpp"
#include "base/strided.hpp"

namespace stridesim::graph {

void check_position_count(int64_t count) {
  if (count <= kPositionLimit) return;
  throw Error("", fmt::format("it picks {} positions along an axis; the limit is {}", count,
                              kPositionLimit));
}

std::vector<int64_t> first_positions(int64_t count) {
  check_position_count(count);
  std::vector<int64_t> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

std::vector<int64_t> resolve_axes(std::vector<int64_t> axes, int64_t rank) {
  for (int64_t& axis : axes) axis = resolve_axis(axis, rank);
  for (const int64_t axis : axes) {
    if (std::ranges::count(axes, axis) == 1) continue;
    throw Error("", fmt::format("axis {} is named twice", axis));
  }
  return axes;
}

void check_length(const std::string& name, std::size_t entries, std::size_t length) {
  if (entries == length) return;
  throw Error("", fmt::format("'{}' must have {} {} for this input, but has {}", name, length,
                              length == 1 ? "entry" : "entries", entries));
}

Shape along(int64_t axis, int64_t rank, int64_t length) {
  Shape shape(rank, 1);
  shape.at(axis) = length;
  return shape;
}

Shape broadcast(const Shape& first, const Shape& second) {
  return infer_shape(Elementwise{Function::add}, {&first, &second});
}

Slice whole(const Shape& shape) { return {Shape(shape.size(), 0), Shape(shape.size(), 1), shape}; }

ValueId number(Context& call, ElementType type, double value) {
  return call.constant(Tensor::from_reals(type, {}, {value}));
}

ValueId counting(Context& call, int64_t axis, int64_t rank, int64_t length, int64_t step) {
  const Shape shape = along(axis, rank, length);
  return call.lazy_constant(shape, ElementType::int64, [=] {
    std::vector<int64_t> elements(length);
    for (int64_t i = 0; i < length; ++i) elements[i] = i * step;
    return Tensor::from_integers(shape, elements);
  });
}

ValueId mapped(Context& call, Function function, std::vector<ValueId> operands,
               std::optional<ElementType> type) {
  return call.emit(Elementwise{function}, std::move(operands), type);
}

ValueId mapped_in_fp32(Context& call, Function function, std::vector<ValueId> operands) {
  return call.emit_internal(Elementwise{function}, std::move(operands));
}

ValueId unrounded(Context& call, Primitive primitive, std::vector<ValueId> operands) {
  const ElementType type = call.type(operands.front());
  return is_float(type) && type != ElementType::fp64
             ? call.emit_internal(std::move(primitive), std::move(operands))
             : call.emit(std::move(primitive), std::move(operands));
}

ValueId converted(Context& call, ValueId x, ElementType type) {
  return call.type(x) == type ? x : mapped(call, Function::copy, {x}, type);
}

ValueId part_of(Context& call, ValueId x, int64_t axis, int64_t first, int64_t count) {
  Slice slice = whole(call.shape(x));
  slice.first.at(axis) = first;
  slice.count[axis] = count;
  return sliced(call, x, std::move(slice));
}

ValueId joined_along(Context& call, int64_t axis, std::vector<ValueId> parts) {
  return parts.size() == 1 ? parts[0] : call.emit(Concat{axis}, std::move(parts));
}

ValueId require_integers(Context& call, ValueId id, std::string_view role) {
  if (!is_float(call.type(id))) return id;
  throw Error("", fmt::format("{} must be whole numbers, not {}", role, name_of(call.type(id))));
}

ValueId transposed(Context& call, ValueId x, std::vector<int64_t> order) {
  return order == first_positions(call.rank(x)) ? x : call.emit(Transpose{std::move(order)}, {x});
}

ValueId sliced(Context& call, ValueId x, Slice slice) {
  return slice.count == call.shape(x) ? x : call.emit(std::move(slice), {x});
}

bool rise_evenly(const std::vector<int64_t>& positions) {
  if (positions.size() < 2) return !positions.empty();
  const int64_t step = positions[1] - positions[0];
  const auto breaks_step = [step](int64_t a, int64_t b) { return b - a != step; };
  return step > 0 && std::ranges::adjacent_find(positions, breaks_step) == positions.end();
}

ValueId gathered(Context& call, ValueId x, int64_t axis, std::vector<int64_t> positions) {
  if (!rise_evenly(positions)) return call.emit(Gather{axis, std::move(positions)}, {x});
  Slice slice = whole(call.shape(x));
  slice.first[axis] = positions[0];
  slice.step[axis] = positions.size() > 1 ? positions[1] - positions[0] : 1;
  slice.count[axis] = std::ssize(positions);
  return sliced(call, x, slice);
}

ValueId flipped(Context& call, ValueId x, int64_t axis) {
  std::vector<int64_t> positions = first_positions(call.shape(x)[axis]);
  std::ranges::reverse(positions);
  return gathered(call, x, axis, std::move(positions));
}

ValueId expanded(Context& call, ValueId x, const Shape& shape) {
  Shape repeats = broadcast(call.shape(x), shape);
  Shape aligned = call.shape(x);
  aligned.insert(aligned.begin(), repeats.size() - aligned.size(), 1);
  if (aligned == repeats) return call.reshape(x, aligned);

  for (std::size_t axis = 0; axis < repeats.size(); ++axis) {
    if (aligned[axis] != 1) repeats[axis] = 1;
  }
  const ValueId ones = filled(call, repeats, Tensor::from_reals(call.type(x), {}, {1}));
  return call.emit(Elementwise{Function::multiply}, {x, ones});
}

ValueId cropped(Context& call, ValueId x, Shape& before, Shape& after) {
  Slice slice = whole(call.shape(x));
  for (std::size_t axis = 0; axis < before.size(); ++axis) {
    const int64_t head = std::min<int64_t>(before[axis], 0);
    const int64_t tail = std::min<int64_t>(after[axis], 0);
    const int64_t length = slice.count[axis];
    if (head < -length || tail < -(length + head)) {
      throw Error(
          "", fmt::format("its pads remove more than the {} positions of axis {}", length, axis));
    }
    slice.first[axis] = -head;
    slice.count[axis] += head + tail;
    before[axis] -= head;
    after[axis] -= tail;
  }
  return sliced(call, x, slice);
}

ValueId filled(Context& call, const Shape& shape, const Tensor& element) {
  return call.lazy_constant(shape, element.type(), [shape, element] {
    Tensor tensor(element.type(), shape);
    if (tensor.count() == 0) return tensor;
    const int64_t bytes = bytes_of(element.type());
    perform(copy_between({tensor.count()}, bytes, {0}, {bytes}), element.data(), tensor.data());
    return tensor;
  });
}

Pool reduction_over(const Shape& shape, const std::vector<int64_t>& axes, Reduction reduction) {
  Pool pool{reduction, std::vector<Window>(shape.size())};
  for (const int64_t axis : axes) pool.windows[axis].kernel = shape[axis];
  return pool;
}

Pool mean_over(const Shape& shape, const std::vector<int64_t>& axes) {
  Pool pool = reduction_over(shape, axes, Reduction::sum);
  int64_t count = 1;
  for (const Window& window : pool.windows) count *= window.kernel;
  pool.divisor = static_cast<float>(count);
  return pool;
}

}  // namespace stridesim::graph
