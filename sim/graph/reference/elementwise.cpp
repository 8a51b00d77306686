#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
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

template <class T>
using Inputs = std::array<const T*, kInputs>;

// Has `fill` make each innermost run of the result. An input that the function lacks reads as 0.
template <class T>
Tensor fill_runs(const Operands& operands,
                 const std::function<void(T*, Inputs<T>, Steps, int64_t)>& fill) {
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
    fill(to, from, step, run);
    to += run;
  } while (next_index(index, outer));
  return result.tensor().converted(operands.type);
}

// Applies formula(x, y, z) everywhere.
template <class T, class Formula>
Tensor broadcast(const Operands& operands, Formula formula) {
  return fill_runs<T>(operands, [formula](T* to, Inputs<T> from, Steps step, int64_t run) {
    for (int64_t i = 0; i < run; ++i)
      to[i] = formula(from[0][i * step[0]], from[1][i * step[1]], from[2][i * step[2]]);
  });
}

template <class T>
bool is_below_zero(T value) {
  return std::is_signed_v<T> && value < T{0};
}

template <class T>
T quotient(T x, T y) {
  if constexpr (std::is_integral_v<T>) {
    if (y == 0) throw Error("", "an integer is divided by zero");
    if (is_below_zero(y) && y == static_cast<T>(-1)) return static_cast<T>(-wrapping(x));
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
  return rounds_down && rest != 0 && is_below_zero(rest) != is_below_zero(y) ? rest + y : rest;
}

// By squaring. A negative exponent leaves a fraction, unless the base is 1 or −1.
template <class T>
std::uint64_t whole_power(T base, T exponent) {
  if (exponent == 0) return 1;
  if (is_below_zero(exponent)) {
    const bool is_unit = base == 1 || base == static_cast<T>(-1);
    return !is_unit ? 0 : exponent % 2 == 0 ? 1 : base;
  }
  const std::uint64_t root = whole_power(base, exponent / 2);
  return root * root * (exponent % 2 == 0 ? 1 : base);
}

template <class T>
Tensor compute_on_integers(Function function, const Operands& operands) {
  const auto each = [&](auto formula) {
    return broadcast<T>(operands, [=](T x, T y, T) { return static_cast<T>(formula(x, y)); });
  };
  switch (function) {
    case Function::power: return each(whole_power<T>);
    case Function::bit_and: return each(std::bit_and<>());
    case Function::bit_or: return each(std::bit_or<>());
    case Function::bit_xor: return each(std::bit_xor<>());
    case Function::shift_left:
      return each([](T x, T y) { return wrapping(y) > 63 ? 0 : wrapping(x) << y; });
    case Function::shift_right: return each([](T x, T y) { return wrapping(y) > 63 ? 0 : x >> y; });
    case Function::position: return each(resolve_index);
    default: throw InternalFault("the evaluator lacks a function of integers");
  }
}

// The functions that have no exact form on integers, straight from their definitions.
Tensor compute_curve(const Elementwise& elementwise, const Operands& operands) {
  const double alpha = elementwise.alpha;
  const double beta = elementwise.beta;
  const auto each = [&](const std::function<double(double)>& curve) {
    return broadcast<double>(operands, [&](double x, double, double) { return curve(x); });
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
    case Function::wrap:
      return each([=](double x) {
        const double low_bits = std::fmod(std::trunc(x), beta);
        return low_bits - beta * std::floor((low_bits - alpha) / beta);
      });
    case Function::round: return each([](double x) { return std::rint(x); });
    case Function::softplus:
      return each([](double x) { return x > 40 ? x : std::log1p(std::exp(x)); });
    case Function::elu:
      return each([=](double x) { return x >= 0 ? beta * x : alpha * std::expm1(x); });
    case Function::sin: return each([](double x) { return std::sin(x); });
    case Function::cos: return each([](double x) { return std::cos(x); });
    case Function::tan: return each([](double x) { return std::tan(x); });
    case Function::asin: return each([](double x) { return std::asin(x); });
    case Function::acos: return each([](double x) { return std::acos(x); });
    case Function::atan: return each([](double x) { return std::atan(x); });
    case Function::sinh: return each([](double x) { return std::sinh(x); });
    case Function::cosh: return each([](double x) { return std::cosh(x); });
    case Function::asinh: return each([](double x) { return std::asinh(x); });
    case Function::acosh: return each([](double x) { return std::acosh(x); });
    case Function::atanh: return each([](double x) { return std::atanh(x); });
    case Function::power:
      return broadcast<double>(operands, [](double x, double y, double) { return std::pow(x, y); });
    default: throw InternalFault("the evaluator lacks an element-wise function");
  }
}

template <class T>
Tensor compute_in(const Elementwise& elementwise, const Operands& operands) {
  const T alpha = as_number<T>(elementwise.alpha);
  const T beta = as_number<T>(elementwise.beta);
  const auto each = [&](auto formula) { return broadcast<T>(operands, formula); };

  switch (elementwise.function) {
    case Function::copy: return operands.inputs[0]->converted(operands.type);
    case Function::clamp:
      return each([=](T x, T, T) { return std::min(std::max(x, alpha), beta); });
    case Function::add: return each([](T x, T y, T) -> T { return wrapping(x) + y; });
    case Function::multiply: return each([](T x, T y, T) -> T { return wrapping(x) * y; });
    case Function::divide: return each([](T x, T y, T) { return quotient(x, y); });
    case Function::affine: return each([](T x, T y, T z) -> T { return wrapping(x) * y + z; });
    case Function::abs:
      return each([](T x, T, T) -> T { return is_below_zero(x) ? -wrapping(x) : x; });
    case Function::sign:
      return each([](T x, T, T) -> T {
        return std::isnan(x) ? x : static_cast<T>(x > 0) - static_cast<T>(is_below_zero(x));
      });
    case Function::subtract: return each([](T x, T y, T) -> T { return wrapping(x) - y; });
    case Function::modulo: return each([](T x, T y, T) { return rest_of(x, y, true); });
    case Function::fmod: return each([](T x, T y, T) { return rest_of(x, y, false); });
    case Function::minimum: return each([](T x, T y, T) { return least(x, y); });
    case Function::maximum: return each([](T x, T y, T) { return greatest(x, y); });
    case Function::prelu:
      return each([](T x, T y, T) -> T { return is_below_zero(x) ? wrapping(x) * y : x; });
    case Function::equal: return each([](T x, T y, T) -> T { return x == y; });
    case Function::less: return each([](T x, T y, T) -> T { return x < y; });
    case Function::not_equal: return each([](T x, T y, T) -> T { return x != y; });
    case Function::less_equal: return each([](T x, T y, T) -> T { return x <= y; });
    case Function::select: return each([](T x, T y, T z) { return x != 0 ? y : z; });
    case Function::mask: return each([=](T x, T y, T z) { return y > z ? alpha : x; });
    default: break;
  }
  if constexpr (std::is_integral_v<T>) {
    if (has_integer_form(elementwise.function)) {
      return compute_on_integers<T>(elementwise.function, operands);
    }
  }
  return compute_curve(elementwise, operands);
}

}  // namespace

Tensor compute(const Elementwise& elementwise, const Operands& operands) {
  bool any_float = is_float(operands.type);
  bool any_wide = operands.type == ElementType::fp64;
  for (const Tensor* input : operands.inputs) {
    any_float = any_float || is_float(input->type());
    // fp32 would round a wide integer.
    any_wide = any_wide || (bytes_of(input->type()) >= 4 && input->type() != ElementType::fp32);
  }
  if (any_float && any_wide) return compute_in<double>(elementwise, operands);
  if (any_float) return compute_in<float>(elementwise, operands);
  return operands.inputs[0]->type() == ElementType::uint64
             ? compute_in<std::uint64_t>(elementwise, operands)
             : compute_in<int64_t>(elementwise, operands);
}

}  // namespace stridesim::graph::reference
