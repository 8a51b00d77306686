#pragma once

#include "base/names.hpp"

namespace stridesim {

/// The element-wise functions that graphs and the vector unit have in common. Their inputs are
/// x, y and z in order; alpha and beta are fixed parameters.
enum class Function {
  copy,      ///< x, converted to the output's type
  clamp,     ///< min(max(x, alpha), beta)
  add,       ///< x + y
  multiply,  ///< x · y
  divide,    ///< x / y
  affine,    ///< x · y + z
};
constexpr auto names_of(Function /*tag*/) {
  return spelled("copy", "clamp", "add", "multiply", "divide", "affine");
}

constexpr int arity(Function function) {
  return function < Function::add ? 1 : function < Function::affine ? 2 : 3;
}

enum class Reduction { sum, max };
constexpr auto names_of(Reduction /*tag*/) { return spelled("sum", "max"); }

}  // namespace stridesim
