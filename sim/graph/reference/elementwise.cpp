#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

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

// The rest of a division that rounds toward zero, or else down.
template <class T>
T rest_of(T x, T y, bool rounds_down) {
  T rest = 0;
  if constexpr (std::is_integral_v<T>) {
    rest = static_cast<T>(wrapping(x) - wrapping(quotient(x, y)) * y);
  } else {
    rest = std::fmod(x, y);
  }
  return rounds_down && rest != 0 && std::signbit(rest) != std::signbit(y) ? rest + y : rest;
}

// The functions that have no exact form on integers, straight from their definitions.
Tensor compute_curve(const Elementwise& elementwise, const Operands& operands) {
  const double alpha = elementwise.alpha;
  const double beta = elementwise.beta;
  const auto each = [&](auto curve) {
    return broadcast<double>(operands, [=](double x, double, double) { return curve(x); });
  };
  switch (elementwise.function) {
    case Function::leaky_relu: return each([=](double x) { return x >= 0 ? x : alpha * x; });
    case Function::hard_sigmoid:
      return each([=](double x) { return std::clamp(alpha * x + beta, 0.0, 1.0); });
    case Function::hard_swish:
      return each([](double x) { return x * std::clamp(x / 6 + 0.5, 0.0, 1.0); });
    case Function::sigmoid: return each([](double x) { return 1 / (1 + std::exp(-x)); });
    case Function::tanh: return each([](double x) { return std::tanh(x); });
    case Function::erf: return each([](double x) { return std::erf(x); });
    case Function::gelu:
      return each([](double x) { return x * (1 + std::erf(x / std::numbers::sqrt2)) / 2; });
    case Function::gelu_tanh:
      return each([scale = std::sqrt(2 / std::numbers::pi)](double x) {
        return x * (1 + std::tanh(scale * (x + 0.044715 * x * x * x))) / 2;
      });
    case Function::exp: return each([](double x) { return std::exp(x); });
    case Function::log: return each([](double x) { return std::log(x); });
    case Function::sqrt: return each([](double x) { return std::sqrt(x); });
    case Function::floor: return each([](double x) { return std::floor(x); });
    case Function::ceil: return each([](double x) { return std::ceil(x); });
    case Function::power:
      return broadcast<double>(operands, [](double x, double y, double) { return std::pow(x, y); });
    default: throw InternalFault("the evaluator lacks an element-wise function");
  }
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
    case Function::abs: return each([](T x, T, T) -> T { return x < 0 ? -wrapping(x) : x; });
    case Function::subtract: return each([](T x, T y, T) -> T { return wrapping(x) - y; });
    case Function::modulo: return each([](T x, T y, T) { return rest_of(x, y, true); });
    case Function::fmod: return each([](T x, T y, T) { return rest_of(x, y, false); });
    case Function::minimum: return each([](T x, T y, T) { return std::min(x, y); });
    case Function::maximum: return each([](T x, T y, T) { return std::max(x, y); });
    case Function::prelu: return each([](T x, T y, T) -> T { return x < 0 ? wrapping(x) * y : x; });
    case Function::equal: return each([](T x, T y, T) -> T { return x == y; });
    case Function::less: return each([](T x, T y, T) -> T { return x < y; });
    case Function::select: return each([](T x, T y, T z) { return x != 0 ? y : z; });
    default: return compute_curve(elementwise, operands);
  }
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
