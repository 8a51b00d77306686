#include "models/datapath/fixed_point.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"

namespace stridesim::models {
namespace {

/// The upper half of twice the product of two numbers of `Word`. A half rounds up.
template <class Word>
int64_t doubling_high_product(int64_t x, int64_t y) {
  constexpr int kBits = std::numeric_limits<Word>::digits;
  return std::min<int64_t>((x * y + (int64_t{1} << (kBits - 1))) >> kBits,
                           std::numeric_limits<Word>::max());
}

/// A half rounds away from zero.
int64_t rounding_shift(int64_t x, int bits) {
  const int64_t mask = (int64_t{1} << bits) - 1;
  return (x >> bits) + ((x & mask) > (mask >> 1) + (x < 0 ? 1 : 0) ? 1 : 0);
}

int64_t times(int64_t x, Multiplier multiplier) {
  const auto word = static_cast<std::int32_t>(x << std::max(multiplier.shift, 0));
  return rounding_shift(doubling_high_product<std::int32_t>(word, multiplier.value),
                        std::max(-multiplier.shift, 0));
}

int64_t upper_half(Multiplier multiplier) {
  return std::min<int64_t>((int64_t{multiplier.value} + (1 << 15)) >> 16, INT16_MAX);
}

int64_t times_rounding_once(int64_t x, Multiplier multiplier) {
  const int bits = std::max(15 - multiplier.shift, 1);
  return static_cast<int64_t>(wrapping(x) * upper_half(multiplier) + (1ULL << (bits - 1))) >> bits;
}

/// In 16 bits. `first` takes the input to a scale at which 3 saturates.
int64_t fixed_hard_swish(int64_t x, const FixedPoint& fixed) {
  const auto saturated = [](int64_t v) { return std::clamp<int64_t>(v, INT16_MIN, INT16_MAX); };
  const int64_t fine = saturated(x << 7);
  const int shift = fixed.first.shift;
  int64_t gate = doubling_high_product<std::int16_t>(saturated(fine << std::max(shift - 1, 0)),
                                                     upper_half(fixed.first));
  gate = shift > 0 ? saturated(2 * gate) : rounding_shift(gate, -shift);
  const int64_t scaled = doubling_high_product<std::int16_t>(fine, upper_half(fixed.result));
  return rounding_shift(((gate + (1 << 15)) >> 1) * scaled / (1 << 15),
                        std::max(-fixed.result.shift, 0));
}

int64_t high(int64_t x, int64_t y) { return doubling_high_product<std::int32_t>(x, y); }

int64_t saturating_shift(int64_t x, int bits) {
  return std::clamp<int64_t>(std::clamp<int64_t>(x, INT32_MIN, INT32_MAX) << bits, INT32_MIN,
                             INT32_MAX);
}

int top_bit(int64_t x) { return static_cast<int>(std::bit_width(wrapping(x))) - 1; }

/// From Q5.26 to Q0.31. A series about −1/8 covers the last quarter, and each bit above has a
/// factor.
int64_t fixed_exp(int64_t x, Multiplier scale) {
  constexpr std::array<int64_t, 7> kFactors{1672461947, 1302514674, 790015084, 290630308,
                                            39332535,   720401,     242};  // e^−1/4, e^−1/2, …
  constexpr int64_t kAtCentre = 1895147668;
  constexpr int64_t kThird = 715827883;
  const int64_t power =
      times(saturating_shift(x, std::max(scale.shift, 0)), {scale.value, std::min(scale.shift, 0)});
  if (power >= 0) return INT32_MAX;
  const int64_t t = ((power & 0xffffff) << 5) - (1 << 28);
  const int64_t square = high(t, t);
  const int64_t tail = high(rounding_shift(high(square, square), 2) + high(square, t), kThird);
  int64_t result = kAtCentre + high(kAtCentre, t + rounding_shift(tail + square, 1));
  int64_t quarters = ~power >> 24;
  for (const int64_t factor : kFactors) {
    if ((quarters & 1) != 0) result = high(result, factor);
    quarters >>= 1;
  }
  return result;
}

/// Newton's method finds the reciprocal in Q2.29, from the line 48/17 − 32/17 · y.
int64_t fixed_quotient(int64_t x, int64_t y, int exponent) {
  y = std::clamp<int64_t>(y, 1, INT32_MAX);
  const int64_t fraction = y << (30 - top_bit(y));
  int64_t inverse = 1515870810 + high(fraction, -1010580540);
  for (int turn = 0; turn < 3; ++turn)
    inverse += high(inverse, (1 << 29) - high(fraction, inverse)) << 2;
  return rounding_shift(high(saturating_shift(inverse, 1), static_cast<std::int32_t>(x)),
                        std::max(top_bit(y) - exponent, 0));
}

/// Stands for 2^exponent / √x. Newton's method finds it in Q3.28, from 1.
Multiplier inverse_root(int64_t x, int exponent) {
  if (x <= 1) return {INT32_MAX, x == 1 ? exponent : Multiplier::kMostShift};
  const int pairs = (top_bit(x) - 1) / 2 - 13;
  const int64_t half = rounding_shift((pairs > 0 ? x >> 2 * pairs : x << -2 * pairs) >> 1, 1);
  int64_t root = 1 << 28;
  for (int turn = 0; turn < 5; ++turn) {
    const int64_t cube = saturating_shift(high(high(root, root), root), 6);
    root = saturating_shift(high(3 << 27, root) - high(half, cube), 3);
  }
  const int shift = -11 - pairs;
  return {static_cast<std::int32_t>(high(root, 1518500250) << std::max(shift, 0)),  // √½
          std::min(shift, 0) + exponent};
}

int64_t fixed_result(Function function, const FixedPoint& fixed, int64_t x, int64_t y, int64_t z) {
  const auto product = static_cast<int64_t>(wrapping(x) * y);
  switch (function) {
    case Function::copy:
    case Function::clamp: return times(x, fixed.result);
    case Function::leaky_relu: return times(x, x < 0 ? fixed.first : fixed.result);
    case Function::prelu: return x < 0 ? times(product, fixed.first) : times(x, fixed.result);
    case Function::hard_swish: return fixed_hard_swish(x, fixed);
    case Function::multiply: return times(product, fixed.result);
    case Function::exp: return fixed_exp(x, fixed.first);
    case Function::divide: return fixed_quotient(x, y, fixed.result.shift - 1);
    case Function::sqrt: return inverse_root(x, fixed.result.shift - 1).packed();
    case Function::add:
    case Function::subtract: {
      const int64_t left = times(x << fixed.left_shift, fixed.first);
      const int64_t right = times(y << fixed.left_shift, fixed.second);
      return times(function == Function::add ? left + right : left - right, fixed.result);
    }
    case Function::affine: {
      const auto total = static_cast<int64_t>(wrapping(x << fixed.left_shift) + y);
      return (fixed.rounds_once ? times_rounding_once : times)(total, Multiplier::unpacked(z));
    }
    default: throw InternalFault("the vector unit lacks a function in fixed point");
  }
}

/// Adds the zero point to results, and holds them within a clamp and their type.
class Saturator {
 public:
  Saturator(ElementType type, int64_t zero_point, Clamp clamp)
      : zero_point_(zero_point), low_(bound(type, clamp.low)), high_(bound(type, clamp.high)) {}

  int64_t operator()(int64_t value) const {
    return clamped(static_cast<int64_t>(wrapping(value) + zero_point_), low_, high_);
  }

 private:
  static int64_t bound(ElementType type, double value) {
    return nearest<int64_t>(clamped(value, lowest_value(type), highest_value(type)));
  }

  int64_t zero_point_;
  int64_t low_;
  int64_t high_;
};

int64_t zero_point_of(const isa::Operand& operand) {
  return operand.quantization ? operand.quantization->zero_point : 0;
}

isa::Operand as_stored(isa::Operand operand) {
  operand.quantization.reset();
  return operand;
}

}  // namespace

void execute_in_fixed_point(const isa::Drain& drain, ConstBytes accumulators, Bytes sram) {
  const auto by_channel = [&](std::optional<int64_t> address, ElementType type) {
    isa::Operand list{address.value_or(0), type, Pitches(drain.shape.size())};
    if (address) list.pitches.back() = bytes_of(type);
    return list;
  };
  const std::vector operands{as_stored(drain.accumulators),
                             by_channel(drain.bias, ElementType::int32),
                             by_channel(drain.scales, drain.scale_type()), as_stored(drain.output)};
  const Saturator stored(drain.output.type, drain.zero_point, drain.clamp);
  Values<int64_t> sums;
  Values<int64_t> bias{};
  Values<int64_t> multipliers;
  Patches(drain.shape, operands).for_each([&](std::span<const Patch> patch) {
    read(accumulators, operands[0], patch[0], sums);
    if (drain.bias) read(sram, operands[1], patch[1], bias);
    read(sram, operands[2], patch[2], multipliers);
    const int64_t count = patch[0].count();
    for (int64_t i = 0; i < count; ++i)
      sums[i] = stored(times(sums[i] + bias[i], Multiplier::unpacked(multipliers[i])));
    write(sums, operands[3], patch[3], sram);
  });
}

void execute_in_fixed_point(const isa::Map& map, Bytes sram) {
  const FixedPoint& fixed = map.fixed_point.value();
  std::vector<isa::Operand> operands = map.inputs;
  operands.push_back(map.output);
  std::ranges::transform(operands, operands.begin(), as_stored);
  const Saturator stored(map.output.type, zero_point_of(map.output), fixed.clamp);
  std::array<Values<int64_t>, 3> values{};
  Patches(map.shape, operands).for_each([&](std::span<const Patch> patch) {
    const int64_t count = patch.back().count();
    for (std::size_t input = 0; input < map.inputs.size(); ++input) {
      read(sram, operands[input], patch[input], values.at(input));
      const int64_t zero_point = zero_point_of(map.inputs[input]);
      for (int64_t& value : std::span(values[input]).first(count))
        value = static_cast<int64_t>(wrapping(value) - zero_point);
    }
    auto& [x, y, z] = values;
    for (int64_t i = 0; i < count; ++i)
      x[i] = stored(fixed_result(map.function, fixed, x[i], y[i], z[i]));
    write(x, operands.back(), patch.back(), sram);
  });
}

void finish_in_fixed_point(const isa::Reduce& reduce, Values<int64_t>& sums, int64_t count) {
  const FixedPoint& fixed = reduce.fixed_point.value();
  const Saturator stored(reduce.output.type, zero_point_of(reduce.output), fixed.clamp);
  const auto divisor = static_cast<int64_t>(reduce.divisor);
  for (int64_t& sum : std::span(sums).first(count)) {
    const int64_t word = static_cast<std::int32_t>(sum);
    const int64_t quotient = (word < 0 ? word - divisor / 2 : word + divisor / 2) / divisor;
    sum = stored(fixed.result == Multiplier{} ? quotient : times(quotient, fixed.result));
  }
}

}  // namespace stridesim::models
