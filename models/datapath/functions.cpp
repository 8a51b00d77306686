#include "models/datapath/functions.hpp"

#include <numbers>

#include "base/error.hpp"

namespace stridesim::models {
namespace {

/// Applies a formula of one to three arguments to each element.
template <class Real>
struct Each {
  Arguments<Real>& arguments;
  int64_t count;

  template <class Formula>
  void operator()(Formula formula) const {
    auto& [x, y, z] = arguments;
    const int64_t end = count;
    for (int64_t i = 0; i < end; ++i) {
      if constexpr (std::is_invocable_v<Formula, Real>) {
        x[i] = formula(x[i]);
      } else if constexpr (std::is_invocable_v<Formula, Real, Real>) {
        x[i] = formula(x[i], y[i]);
      } else {
        x[i] = formula(x[i], y[i], z[i]);
      }
    }
  }
};

template <class Real>
Real sigmoid(Real x) {
  return 1 / (1 + std::exp(-x));
}

template <class Real>
Real gelu(Real x) {
  return x * (std::erfc(-x / std::numbers::sqrt2_v<Real>) / 2);
}

// (1 + tanh u) / 2 is sigmoid(2u).
template <class Real>
Real gelu_tanh(Real x) {
  constexpr Real kScale = 2 * std::numbers::sqrt2_v<Real> * std::numbers::inv_sqrtpi_v<Real>;
  constexpr Real kCubic = 0.044715;
  return x * sigmoid(kScale * (x + kCubic * x * x * x));
}

template <class Real>
Real softplus(Real x) {
  return larger<Real>(0, x) + std::log1p(std::exp(-std::abs(x)));
}

template <class Real>
bool is_negative(Real x) {
  return std::is_signed_v<Real> && x < Real{0};
}

template <class Real>
Real sign(Real x) {
  return x > 0 ? 1 : is_negative(x) ? -1 : x;
}

template <class Real>
Real divided(Real x, Real y) {
  if constexpr (std::is_integral_v<Real>) {
    if (y == 0) throw Error("", "an integer is divided by zero");
    if (is_negative(y) && y + 1 == 0) return -wrapping(x);  // The lowest value would trap.
  }
  return x / y;
}

template <class Real>
Real rest(Real x, Real y) {
  if constexpr (std::is_integral_v<Real>) {
    return wrapping(x) - wrapping(divided(x, y)) * y;
  } else {
    return std::fmod(x, y);
  }
}

template <class Real>
Real modulo(Real x, Real y) {
  const Real left = rest(x, y);
  return left != 0 && is_negative(left) != is_negative(y) ? left + y : left;
}

// A negative exponent gives a fraction, which truncates to 0 unless the base is 1 or −1.
template <class Integer>
Integer integer_power(Integer base, Integer exponent) {
  if (is_negative(exponent) && base != 1 && wrapping(base) + 1 != 0) return 0;
  std::uint64_t result = 1;
  std::uint64_t square = base;
  for (std::uint64_t bits = exponent; bits != 0; bits >>= 1, square *= square) {
    if (bits % 2 == 1) result *= square;
  }
  return result;
}

template <class Real>
void evaluate_on_reals(const isa::Map& map, const Each<Real>& each) {
  const Real alpha = map.alpha;
  const Real beta = map.beta;
  const auto unit = [](Real x) { return clamped<Real>(x, 0, 1); };
  switch (map.function) {
    case Function::leaky_relu: return each([=](Real x) { return x < 0 ? alpha * x : x; });
    case Function::hard_sigmoid: return each([=](Real x) { return unit(alpha * x + beta); });
    case Function::hard_swish: return each([=](Real x) { return x * unit((x + 3) / 6); });
    case Function::elu:
      return each([=](Real x) { return x < 0 ? alpha * std::expm1(x) : beta * x; });
    case Function::sigmoid: return each([](Real x) { return sigmoid(x); });
    case Function::gelu: return each([](Real x) { return gelu(x); });
    case Function::gelu_tanh: return each([](Real x) { return gelu_tanh(x); });
    case Function::softplus: return each([](Real x) { return softplus(x); });
    case Function::wrap:
      return each([=](Real x) { return alpha + modulo(rest(std::trunc(x), beta) - alpha, beta); });
    case Function::round: return each([](Real x) { return std::nearbyint(x); });
    case Function::tanh: return each([](Real x) { return std::tanh(x); });
    case Function::erf: return each([](Real x) { return std::erf(x); });
    case Function::exp: return each([](Real x) { return std::exp(x); });
    case Function::log: return each([](Real x) { return std::log(x); });
    case Function::sqrt: return each([](Real x) { return std::sqrt(x); });
    case Function::abs: return each([](Real x) { return std::abs(x); });
    case Function::floor: return each([](Real x) { return std::floor(x); });
    case Function::ceil: return each([](Real x) { return std::ceil(x); });
    case Function::sin: return each([](Real x) { return std::sin(x); });
    case Function::cos: return each([](Real x) { return std::cos(x); });
    case Function::tan: return each([](Real x) { return std::tan(x); });
    case Function::asin: return each([](Real x) { return std::asin(x); });
    case Function::acos: return each([](Real x) { return std::acos(x); });
    case Function::atan: return each([](Real x) { return std::atan(x); });
    case Function::sinh: return each([](Real x) { return std::sinh(x); });
    case Function::cosh: return each([](Real x) { return std::cosh(x); });
    case Function::asinh: return each([](Real x) { return std::asinh(x); });
    case Function::acosh: return each([](Real x) { return std::acosh(x); });
    case Function::atanh: return each([](Real x) { return std::atanh(x); });
    case Function::power: return each([](Real x, Real y) { return std::pow(x, y); });
    default: throw InternalFault("the vector unit lacks a function of reals");
  }
}

template <class Integer>
void evaluate_on_integers(Function function, const Each<Integer>& each) {
  using I = Integer;
  constexpr std::uint64_t kBits = 64;
  switch (function) {
    case Function::abs: return each([](I x) -> I { return is_negative(x) ? -wrapping(x) : x; });
    case Function::power: return each([](I x, I y) { return integer_power(x, y); });
    case Function::bit_and: return each([](I x, I y) { return x & y; });
    case Function::bit_or: return each([](I x, I y) { return x | y; });
    case Function::bit_xor: return each([](I x, I y) { return x ^ y; });
    case Function::shift_left:
      return each([](I x, I y) -> I { return wrapping(y) < kBits ? wrapping(x) << y : 0; });
    case Function::shift_right:
      return each([](I x, I y) -> I { return wrapping(y) < kBits ? x >> y : 0; });
    case Function::position: return each([](I x, I y) -> I { return resolve_index(x, y); });
    default: throw InternalFault("the vector unit lacks a function of integers");
  }
}

}  // namespace

template <class Real>
void evaluate(const isa::Map& map, Arguments<Real>& arguments, int64_t count) {
  using R = Real;
  const Each<R> each{arguments, count};
  switch (map.function) {
    case Function::copy: return;
    case Function::clamp:
      return each([low = nearest<R>(map.alpha), high = nearest<R>(map.beta)](R x) {
        return clamped(x, low, high);
      });
    case Function::sign: return each([](R x) { return sign(x); });
    case Function::add: return each([](R x, R y) -> R { return wrapping(x) + y; });
    case Function::subtract: return each([](R x, R y) -> R { return wrapping(x) - y; });
    case Function::multiply: return each([](R x, R y) -> R { return wrapping(x) * y; });
    case Function::divide: return each([](R x, R y) { return divided(x, y); });
    case Function::modulo: return each([](R x, R y) { return modulo(x, y); });
    case Function::fmod: return each([](R x, R y) { return rest(x, y); });
    case Function::minimum: return each([](R x, R y) { return smaller(x, y); });
    case Function::maximum: return each([](R x, R y) { return larger(x, y); });
    case Function::prelu:
      return each([](R x, R y) -> R { return is_negative(x) ? wrapping(y) * x : x; });
    case Function::equal: return each([](R x, R y) -> R { return x == y; });
    case Function::not_equal: return each([](R x, R y) -> R { return x != y; });
    case Function::less: return each([](R x, R y) -> R { return x < y; });
    case Function::less_equal: return each([](R x, R y) -> R { return x <= y; });
    case Function::affine: return each([](R x, R y, R z) -> R { return wrapping(x) * y + z; });
    case Function::select: return each([](R x, R y, R z) { return x != 0 ? y : z; });
    case Function::mask:
      return each([hidden = nearest<R>(map.alpha)](R x, R y, R z) { return y <= z ? x : hidden; });
    default: break;
  }
  if constexpr (std::is_integral_v<R>) {
    evaluate_on_integers(map.function, each);
  } else {
    evaluate_on_reals(map, each);
  }
}

template void evaluate(const isa::Map&, Arguments<float>&, int64_t);
template void evaluate(const isa::Map&, Arguments<double>&, int64_t);
template void evaluate(const isa::Map&, Arguments<int64_t>&, int64_t);
template void evaluate(const isa::Map&, Arguments<std::uint64_t>&, int64_t);

}  // namespace stridesim::models
