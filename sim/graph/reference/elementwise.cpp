#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/strided.hpp"
#include "graph/reference/kernels.hpp"

namespace stridesim::graph::reference {
namespace {

constexpr std::size_t kInputs = 3;

/// How many elements each input advances by along one loop; 0 where it is broadcast.
using Steps = std::array<int64_t, kInputs>;

/// Loops that visit the result in order, outermost first. There is at least one.
struct Loops {
  Shape counts;
  std::vector<Steps> steps;
};

// Merges neighbouring axes that broadcast alike, to make the innermost loop long.
Loops plan_loops(const Operands& operands) {
  const Shape& shape = operands.shape;
  std::vector<Steps> steps(shape.size());
  for (std::size_t i = 0; i < operands.inputs.size(); ++i) {
    const Shape& sizes = operands.inputs[i]->shape();
    const Pitches dense = dense_pitches(sizes, 1);
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      steps[shape.size() - sizes.size() + axis][i] = sizes[axis] == 1 ? 0 : dense[axis];
    }
  }
  Loops loops{.counts = {1}, .steps = {Steps{}}};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    const auto continues = [&](int64_t outer, int64_t step) { return outer == step * shape[axis]; };
    if (std::ranges::equal(loops.steps.back(), steps[axis], continues)) {
      loops.counts.back() *= shape[axis];
      loops.steps.back() = steps[axis];
    } else {
      loops.counts.push_back(shape[axis]);
      loops.steps.push_back(steps[axis]);
    }
  }
  return loops;
}

// Applies formula(x, y, z) everywhere. An input that the function lacks reads as 0.
template <class T, class Formula>
Tensor broadcast(const Operands& operands, Formula formula) {
  const T absent = 0;
  std::array<const T*, kInputs> starts{&absent, &absent, &absent};
  std::vector<Array<T>> arrays;
  for (std::size_t i = 0; i < operands.inputs.size(); ++i) {
    starts[i] = arrays.emplace_back(*operands.inputs[i]).data();
  }
  const Loops loops = plan_loops(operands);
  const Shape outer(loops.counts.begin(), loops.counts.end() - 1);
  const int64_t run = loops.counts.back();
  const Steps step = loops.steps.back();

  Array<T> result(operands.shape);
  T* to = result.data();
  std::vector<int64_t> index(outer.size());
  do {
    std::array<const T*, kInputs> from = starts;
    for (std::size_t loop = 0; loop < index.size(); ++loop) {
      for (std::size_t i = 0; i < kInputs; ++i) from[i] += index[loop] * loops.steps[loop][i];
    }
    for (int64_t i = 0; i < run; ++i) {
      *to++ = formula(from[0][i * step[0]], from[1][i * step[1]], from[2][i * step[2]]);
    }
  } while (next_index(index, outer));
  return result.tensor().converted(operands.type);
}

// Integers are added and multiplied unsigned, where overflow wraps and is not undefined.
template <class T>
auto wrapping(T value) {
  return static_cast<std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>>(value);
}

template <class T>
T quotient(T x, T y) {
  if constexpr (std::is_integral_v<T>) {
    if (y == 0) throw Error("", "an integer is divided by zero");
    if (y == -1) return static_cast<T>(-wrapping(x));
  }
  return x / y;
}

template <class T>
Tensor compute_in(const Elementwise& elementwise, const Operands& operands) {
  const Array<T> parameters(
      Tensor::from_reals(ElementType::fp32, {2}, {elementwise.alpha, elementwise.beta}));
  const T alpha = parameters.data()[0];
  const T beta = parameters.data()[1];
  const auto each = [&](auto formula) { return broadcast<T>(operands, formula); };

  switch (elementwise.function) {
    case Function::copy: return operands.inputs[0]->converted(operands.type);
    case Function::clamp:
      return each([=](T x, T, T) { return std::min(std::max(x, alpha), beta); });
    case Function::add: return each([](T x, T y, T) -> T { return wrapping(x) + y; });
    case Function::multiply: return each([](T x, T y, T) -> T { return wrapping(x) * y; });
    case Function::divide: return each([](T x, T y, T) { return quotient(x, y); });
    case Function::affine: return each([](T x, T y, T z) -> T { return wrapping(x) * y + z; });
  }
  throw InternalFault("the evaluator lacks an element-wise function");
}

}  // namespace

Tensor compute(const Elementwise& elementwise, const Operands& operands) {
  bool any_float = is_float(operands.type);
  bool any_double = operands.type == ElementType::fp64;
  for (const Tensor* input : operands.inputs) {
    any_float = any_float || is_float(input->type());
    any_double = any_double || input->type() == ElementType::fp64;
  }
  if (any_double) return compute_in<double>(elementwise, operands);
  if (any_float) return compute_in<float>(elementwise, operands);
  return compute_in<int64_t>(elementwise, operands);
}

}  // namespace stridesim::graph::reference
