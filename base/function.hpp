#pragma once

#include <limits>

#include "base/integers.hpp"
#include "base/names.hpp"

namespace stridesim {

/// The element-wise functions of graphs and the vector unit. Their inputs are x, y and z; alpha and
/// beta are fixed parameters. arity() and needs_integers() depend on the order of this list.
enum class Function {
  copy,          ///< x, converted to the output's type
  clamp,         ///< min(max(x, alpha), beta)
  leaky_relu,    ///< x, or alpha · x below 0
  hard_sigmoid,  ///< min(max(alpha · x + beta, 0), 1)
  hard_swish,    ///< x · min(max(x / 6 + 1/2, 0), 1)
  sigmoid,       ///< 1 / (1 + exp(−x))
  tanh,
  erf,
  gelu,       ///< x · (1 + erf(x / √2)) / 2
  gelu_tanh,  ///< gelu's approximation by tanh
  exp,
  log,
  sqrt,
  abs,
  floor,
  ceil,
  round,     ///< To the nearest whole number, and a half to the even one
  wrap,      ///< x without its fraction, moved by multiples of beta into [alpha, alpha + beta)
  sign,      ///< −1, 0 or 1
  softplus,  ///< log(1 + exp(x))
  elu,       ///< beta · x, or alpha · (exp(x) − 1) below 0
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  asinh,
  acosh,
  atanh,
  add,       ///< x + y
  subtract,  ///< x − y
  multiply,  ///< x · y
  divide,    ///< x / y
  power,     ///< x to the power y
  modulo,    ///< The rest of x / y, with the sign of y
  fmod,      ///< The rest of x / y, with the sign of x
  minimum,
  maximum,
  prelu,       ///< x, or y · x below 0
  equal,       ///< 1 if x = y, else 0
  less,        ///< 1 if x < y, else 0
  not_equal,   ///< 1 if x ≠ y, else 0
  less_equal,  ///< 1 if x ≤ y, else 0
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  position,  ///< x as a place on an axis of y, which counts from the end if negative
  affine,    ///< x · y + z
  select,    ///< y if x is not 0, else z
  mask,      ///< x if y ≤ z, else alpha
};
constexpr auto names_of(Function /*tag*/) {
  return spelled("copy", "clamp", "leaky_relu", "hard_sigmoid", "hard_swish", "sigmoid", "tanh",
                 "erf", "gelu", "gelu_tanh", "exp", "log", "sqrt", "abs", "floor", "ceil", "round",
                 "wrap", "sign", "softplus", "elu", "sin", "cos", "tan", "asin", "acos", "atan",
                 "sinh", "cosh", "asinh", "acosh", "atanh", "add", "subtract", "multiply", "divide",
                 "power", "modulo", "fmod", "minimum", "maximum", "prelu", "equal", "less",
                 "not_equal", "less_equal", "bit_and", "bit_or", "bit_xor", "shift_left",
                 "shift_right", "position", "affine", "select", "mask");
}

constexpr int arity(Function function) {
  return function < Function::add ? 1 : function < Function::affine ? 2 : 3;
}

/// Whether the function is exact on integers, where it wraps. The others take them as reals.
constexpr bool has_integer_form(Function function) {
  return arity(function) > 1 || function == Function::copy || function == Function::clamp ||
         function == Function::abs || function == Function::sign;
}

constexpr bool needs_integers(Function function) {
  return function >= Function::bit_and && function <= Function::position;
}

enum class Reduction { sum, max, min, product };
constexpr auto names_of(Reduction /*tag*/) { return spelled("sum", "max", "min", "product"); }

/// The value that leaves a reduction as it is.
constexpr double neutral_value(Reduction reduction) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (reduction == Reduction::max) return -kInfinity;
  if (reduction == Reduction::min) return kInfinity;
  return reduction == Reduction::product ? 1 : 0;
}

/// Which elements of a row come first. A NaN counts as larger than any number.
struct Ranking {
  int64_t keep = 1;
  bool smallest = false;     ///< The smallest come first, and not the largest.
  bool later_first = false;  ///< Of equal elements the later comes first, and not the earlier.

  bool operator==(const Ranking&) const = default;
};

/// The place on an axis of `length` that an index names. Refuses one outside the axis.
int64_t resolve_index(int64_t index, int64_t length);

}  // namespace stridesim
