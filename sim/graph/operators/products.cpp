// The operators that run on the conv engine.

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/operators/table.hpp"
#include "graph/operators/windows.hpp"

namespace stridesim::graph {
namespace {

// Each output takes one multiply-add for every weight of its channel.
void count_macs(Context& call, ValueId output, ValueId weights) {
  const Shape filters = call.shape(weights);
  call.set_macs(
      saturating_mul(element_count(call.shape(output)), element_count(filters) / filters[0]));
}

ValueId conv(Context& call) {
  const ValueId x = call.input(0);
  const ValueId weights = call.input(1);
  const Shape lengths = spatial_sizes(call.shape(x), "input");
  if (call.rank(weights) != call.rank(x)) {
    throw Error("", fmt::format("the weights ({}) must have as many axes as the input ({})",
                                describe(call.shape(weights)), describe(call.shape(x))));
  }
  const Conv primitive{
      .windows = read_windows(call, lengths, spatial_sizes(call.shape(weights), "weights")),
      .groups = call.integer("group", 1),
      .auto_pad = read_auto_pad(call)};
  const ValueId y = call.emit(primitive, {x, weights, call.optional_input(2), kNoValue});
  count_macs(call, y, weights);
  return y;
}

ValueId matrix_input(Context& call, std::size_t position, bool transpose) {
  const ValueId matrix = call.input(position);
  if (call.rank(matrix) != 2) {
    throw Error("", fmt::format("input {} ({}) must be a matrix; flatten it first", position + 1,
                                describe(call.shape(matrix))));
  }
  return transpose ? call.emit(Transpose{{1, 0}}, {matrix}) : matrix;
}

// alpha · product + beta · c, rounded once.
ValueId scale_and_add(Context& call, ValueId product, float alpha, ValueId c, float beta) {
  const ElementType type = call.type(call.input(0));
  const Elementwise multiply{Function::multiply};
  if (c == kNoValue) return call.emit(multiply, {product, call.coefficient(alpha)}, type);

  const ValueId addend = beta == 1 ? c : call.emit_internal(multiply, {c, call.coefficient(beta)});
  const ValueId y =
      call.emit(Elementwise{Function::affine}, {product, call.coefficient(alpha), addend}, type);
  if (call.shape(y) == call.shape(product)) return y;
  throw Error("", fmt::format("C ({}) does not broadcast to the product ({})",
                              describe(call.shape(c)), describe(call.shape(product))));
}

ValueId gemm(Context& call) {
  const ValueId a = matrix_input(call, 0, call.flag("transA"));
  const ValueId weights = matrix_input(call, 1, !call.flag("transB"));
  const ValueId c = call.optional_input(2);
  const float alpha = call.real("alpha", 1);
  const float beta = call.real("beta", 1);
  if (call.opset() < 7) call.allow("broadcast");

  const int64_t columns = call.shape(weights)[0];
  const bool c_is_bias = c != kNoValue && beta == 1 &&
                         (call.shape(c) == Shape{columns} || call.shape(c) == Shape{1, columns});
  ValueId y = kNoValue;
  if (alpha == 1 && (c == kNoValue || c_is_bias)) {
    y = call.emit(Conv{}, {a, weights, c_is_bias ? call.reshape(c, {columns}) : c, kNoValue});
  } else {
    const ValueId product = call.emit_internal(Conv{}, {a, weights, kNoValue, kNoValue});
    y = scale_and_add(call, product, alpha, c, beta);
  }
  count_macs(call, y, weights);
  return y;
}

}  // namespace

std::vector<Operator> product_operators() {
  return {
      {"Conv", "1 to 3 spatial axes, with groups, dilation, any pads and every auto_pad", conv},
      {"Gemm", "alpha · A · B + beta · C, with transposes and a broadcast C", gemm},
  };
}

}  // namespace stridesim::graph
