#pragma once

#include "base/names.hpp"

namespace stridesim {

/// The element-wise functions that graphs and the vector unit have in common. Their inputs are
/// x, y and z in order; alpha and beta are fixed parameters. They are listed by arity.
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
  add,       ///< x + y
  subtract,  ///< x − y
  multiply,  ///< x · y
  divide,    ///< x / y
  power,     ///< x to the power y
  modulo,    ///< The rest of x / y, with the sign of y
  fmod,      ///< The rest of x / y, with the sign of x
  minimum,
  maximum,
  prelu,   ///< x, or y · x below 0
  equal,   ///< 1 if x = y, else 0
  less,    ///< 1 if x < y, else 0
  affine,  ///< x · y + z
  select,  ///< y if x is not 0, else z
};
constexpr auto names_of(Function /*tag*/) {
  return spelled("copy", "clamp", "leaky_relu", "hard_sigmoid", "hard_swish", "sigmoid", "tanh",
                 "erf", "gelu", "gelu_tanh", "exp", "log", "sqrt", "abs", "floor", "ceil", "add",
                 "subtract", "multiply", "divide", "power", "modulo", "fmod", "minimum", "maximum",
                 "prelu", "equal", "less", "affine", "select");
}

constexpr int arity(Function function) {
  return function < Function::add ? 1 : function < Function::affine ? 2 : 3;
}

enum class Reduction { sum, max };
constexpr auto names_of(Reduction /*tag*/) { return spelled("sum", "max"); }

}  // namespace stridesim
