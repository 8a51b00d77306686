// Integer-only quantised arithmetic, written with divisions where the hardware shifts.

#include <cmath>

#include "base/error.hpp"
#include "graph/reference/kernels.hpp"

namespace stridesim::graph::reference {
namespace {

int64_t two_to(int exponent) { return int64_t{1} << std::max(exponent, 0); }

int64_t divided_half_up(int64_t x, int64_t divisor) { return floor_div(x + divisor / 2, divisor); }

int64_t divided_half_away(int64_t x, int64_t divisor) {
  return x < 0 ? -divided_half_up(-x, divisor) : divided_half_up(x, divisor);
}

int64_t multiplied(int64_t x, Multiplier by) {
  const int64_t word = static_cast<std::int32_t>(wrapping(x) * two_to(by.shift));
  return divided_half_away(divided_half_up(word * by.value, two_to(31)), two_to(-by.shift));
}

int64_t in_16_bits(int64_t x) { return std::clamp<int64_t>(x, INT16_MIN, INT16_MAX); }

int64_t short_value(Multiplier by) { return in_16_bits(divided_half_up(by.value, two_to(16))); }

int64_t short_hard_swish(int64_t x, const FixedPoint& fixed) {
  const auto fraction_of = [](int64_t value, Multiplier by) {
    return divided_half_up(in_16_bits(value) * short_value(by), two_to(15));
  };
  const int shift = fixed.first.shift;
  const int64_t slope = fraction_of(128 * x * two_to(shift - 1), fixed.first);
  const int64_t third =
      shift > 0 ? in_16_bits(2 * slope) : divided_half_away(slope, two_to(-shift));
  const int64_t share = (third + two_to(15)) / 2;
  return divided_half_away(share * fraction_of(128 * x, fixed.result) / two_to(15),
                           two_to(-fixed.result.shift));
}

int64_t in_32_bits(int64_t x) { return std::clamp<int64_t>(x, INT32_MIN, INT32_MAX); }

/// x times a fraction of 31 bits.
int64_t part(int64_t x, int64_t fraction) { return divided_half_up(x * fraction, two_to(31)); }

int64_t as_fraction(double real) { return std::llround(std::ldexp(real, 31)); }

int64_t exponential(int64_t x, Multiplier by) {
  const int64_t power =
      multiplied(in_32_bits(in_32_bits(x) * two_to(by.shift)), {by.value, std::min(by.shift, 0)});
  if (power >= 0) return INT32_MAX;
  const int64_t quarters = (-power - 1) / two_to(24);
  const int64_t t = 32 * (power + quarters * two_to(24)) + as_fraction(0.125);
  const int64_t t2 = part(t, t);
  const int64_t higher =
      part(part(t2, t) + divided_half_away(part(t2, t2), 4), as_fraction(1.0 / 3));
  int64_t result = as_fraction(std::exp(-0.125));
  result += part(result, t + divided_half_away(t2 + higher, 2));
  for (int bit = 0; two_to(bit) <= quarters; ++bit) {
    if (quarters / two_to(bit) % 2 == 1)
      result = part(result, as_fraction(std::exp(-std::ldexp(0.25, bit))));
  }
  return result;
}

int64_t quotient(int64_t x, int64_t y, int exponent) {
  int bits = 30 - exponent;
  for (y = std::max<int64_t>(in_32_bits(y), 1); y < two_to(30); y *= 2) --bits;
  int64_t guess = as_fraction(12.0 / 17) + part(y, as_fraction(-8.0 / 17));
  for (int turn = 0; turn < 3; ++turn) guess += 4 * part(guess, two_to(29) - part(guess, y));
  return divided_half_away(part(static_cast<std::int32_t>(x), in_32_bits(2 * guess)), two_to(bits));
}

Multiplier over_root(int64_t x, int exponent) {
  if (x < 1) return {INT32_MAX, Multiplier::kMostShift};
  if (x == 1) return {INT32_MAX, exponent};
  int shift = -11;
  for (; x >= two_to(29); x /= 4) --shift;
  for (; x < two_to(27); x *= 4) ++shift;
  int64_t guess = two_to(28);
  for (int turn = 0; turn < 5; ++turn) {
    const int64_t cube = in_32_bits(64 * part(part(guess, guess), guess));
    guess = in_32_bits(8 * (part(guess, 3 * two_to(27)) - part(cube, divided_half_up(x / 2, 2))));
  }
  return {static_cast<std::int32_t>(part(guess, as_fraction(std::sqrt(0.5))) * two_to(shift)),
          exponent + std::min(shift, 0)};
}

int64_t in_fixed_point(Function function, const FixedPoint& fixed, int64_t x, int64_t y,
                       int64_t z) {
  const int64_t room = two_to(fixed.left_shift);
  switch (function) {
    case Function::copy:
    case Function::clamp: return multiplied(x, fixed.result);
    case Function::leaky_relu: return multiplied(x, x >= 0 ? fixed.result : fixed.first);
    case Function::prelu:
      return x >= 0 ? multiplied(x, fixed.result) : multiplied(x * y, fixed.first);
    case Function::hard_swish: return short_hard_swish(x, fixed);
    case Function::multiply: return multiplied(x * y, fixed.result);
    case Function::exp: return exponential(x, fixed.first);
    case Function::divide: return quotient(x, y, fixed.result.shift - 1);
    case Function::sqrt: return over_root(x, fixed.result.shift - 1).packed();
    case Function::add:
      return multiplied(multiplied(x * room, fixed.first) + multiplied(y * room, fixed.second),
                        fixed.result);
    case Function::subtract:
      return multiplied(multiplied(x * room, fixed.first) - multiplied(y * room, fixed.second),
                        fixed.result);
    case Function::affine: {
      const Multiplier by = Multiplier::unpacked(z);
      if (!fixed.rounds_once) return multiplied(x * room + y, by);
      return divided_half_up((x * room + y) * short_value(by), two_to(std::max(15 - by.shift, 1)));
    }
    default: throw InternalFault("the evaluator lacks a function in fixed point");
  }
}

/// An input less its zero point, broadcast to `shape`.
Tensor steps_of(const Tensor& stored, const std::optional<Quantization>& quantization,
                const Shape& shape) {
  const Tensor zero_points = Tensor::from_integers(
      shape, std::vector(element_count(shape), quantization.value_or(Quantization{}).zero_point));
  return compute(Elementwise{Function::subtract},
                 {{&stored, &zero_points}, shape, ElementType::int64});
}

Tensor saturated(const std::vector<int64_t>& steps, int64_t zero_point, Clamp clamp,
                 const Shape& shape, ElementType type) {
  std::vector<double> values(steps.size());
  std::ranges::transform(steps, values.begin(), [&](int64_t step) {
    return std::min<double>(std::max<double>(static_cast<double>(step + zero_point), clamp.low),
                            clamp.high);
  });
  return Tensor::from_reals(type, shape, values);
}

Tensor fixed_pool(const Pool& pool, const FixedPoint& fixed, const Operands& operands) {
  const Tensor& input = *operands.inputs[0];
  const Tensor terms = steps_of(input, pool.quantized.inputs[0], input.shape());
  std::vector<int64_t> sums =
      compute(Pool{Reduction::sum, pool.windows}, {{&terms}, operands.shape, ElementType::int32})
          .integers();
  for (int64_t& sum : sums) {
    sum = divided_half_away(sum, static_cast<int64_t>(pool.divisor));
    if (fixed.result != Multiplier{}) sum = multiplied(sum, fixed.result);
  }
  return saturated(sums, pool.quantized.output.value().zero_point, fixed.clamp, operands.shape,
                   operands.type);
}

}  // namespace

Tensor compute_in_fixed_point(const Primitive& primitive, const QuantizedOperands& quantized,
                              const Operands& operands) {
  const FixedPoint& fixed = quantized.fixed_point.value();
  if (const auto* pool = std::get_if<Pool>(&primitive)) return fixed_pool(*pool, fixed, operands);
  std::array<std::vector<int64_t>, 3> steps;
  for (std::size_t i = 0; i < operands.inputs.size(); ++i)
    steps.at(i) = steps_of(*operands.inputs[i], quantized.inputs.at(i), operands.shape).integers();
  auto& [x, y, z] = steps;
  const Function function = std::get<Elementwise>(primitive).function;
  for (std::size_t i = 0; i < x.size(); ++i)
    x[i] = in_fixed_point(function, fixed, x[i], y.empty() ? 0 : y[i], z.empty() ? 0 : z[i]);
  return saturated(x, quantized.output.value().zero_point, fixed.clamp, operands.shape,
                   operands.type);
}

Tensor rescaled_in_fixed_point(const Tensor& sums, const IntegerConv& conv, ElementType type) {
  std::vector<int64_t> steps = sums.integers();
  const Shape& shape = sums.shape();
  const int64_t pixels = element_count({shape.begin() + kLeadingAxes, shape.end()});
  for (int64_t i = 0; i < std::ssize(steps); ++i)
    steps[i] = multiplied(steps[i], conv.multipliers[i / pixels % shape[1]]);
  return saturated(steps, conv.output_zero_point, {}, shape, type);
}

}  // namespace stridesim::graph::reference
