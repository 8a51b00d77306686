#include "graph/operators/heads.hpp"

#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/operators/building.hpp"
#include "graph/operators/products.hpp"

namespace stridesim::graph {
namespace {

// Finite, as in onnxruntime, so that a row that is masked throughout gives no NaN.
constexpr float kNever = std::numeric_limits<float>::lowest();

/// The heads that share a head of `shared` are multiplied with it as further rows.
ValueId product_by_head(Context& call, ValueId x, ValueId shared) {
  Shape shape = call.shape(x);
  const int64_t heads = call.shape(shared)[1];
  if (heads < 1 || shape[1] % heads != 0) {
    throw Error("", fmt::format("{} heads cannot share {}", shape[1], heads));
  }
  const ValueId rows = call.reshape(x, {shape[0], heads, shape[1] / heads * shape[2], shape[3]});
  const ValueId y = multiply_matrices(call, {rows, shared});
  shape[3] = call.shape(y)[3];
  return call.reshape(y, shape);
}

}  // namespace

ValueId by_head(Context& call, ValueId x, int64_t heads, std::string_view name) {
  const Shape shape = call.shape(x);
  if (shape.size() == 4) return x;
  if (shape.size() != 3 || heads < 1 || shape[2] % heads != 0) {
    throw Error("",
                fmt::format("an input ({}) must have 4 axes, or 3 and a '{}' that divides the last",
                            describe(shape), name));
  }
  return transposed(call, call.reshape(x, {shape[0], shape[1], heads, shape[2] / heads}),
                    {0, 2, 1, 3});
}

ValueId by_head(Context& call, ValueId x, const std::string& name) {
  return by_head(call, x, call.integer(name, 0), name);
}

ValueId like_first_input(Context& call, ValueId y) {
  if (call.rank(call.input(0)) == 4) return y;
  const Shape shape = call.shape(y);
  return call.reshape(transposed(call, y, {0, 2, 1, 3}), {shape[0], shape[2], shape[1] * shape[3]});
}

ValueId after_past(Context& call, ValueId past, ValueId rows) {
  if (past == kNoValue) return rows;
  if (call.rank(past) != call.rank(rows)) {
    throw Error("", fmt::format("the past must have {} axes", call.rank(rows)));
  }
  return joined_along(call, call.rank(rows) - 2, {past, rows});
}

float usual_scale(Context& call, ValueId queries) {
  return 1 / std::sqrt(static_cast<float>(call.shape(queries)[3]));
}

float stated_scale(Context& call, ValueId queries) {
  const float scale = call.real("scale", 0);
  return scale == 0 ? usual_scale(call, queries) : scale;
}

ValueId scores_of(Context& call, ValueId queries, ValueId keys, float scale) {
  const ValueId scaled = mapped(call, Function::multiply, {queries, call.coefficient(scale)});
  return product_by_head(call, scaled, transposed(call, keys, {0, 1, 3, 2}));
}

ValueId capped_scores(Context& call, ValueId scores, float cap, ElementType type) {
  if (cap < 0) throw Error("", "'softcap' must not be negative");
  if (cap == 0) return scores;
  return mapped(call, Function::multiply,
                {mapped_in_fp32(call, Function::tanh, {scores}), call.coefficient(cap)}, type);
}

ValueId only_seen(Context& call, ValueId seen, ValueId scores) {
  return mapped_in_fp32(call, Function::select, {seen, scores, call.coefficient(kNever)});
}

ValueId only_in_order(Context& call, ValueId scores, ValueId earlier, ValueId later) {
  return call.emit_internal(Elementwise{Function::mask, kNever}, {scores, earlier, later});
}

ValueId causal_scores(Context& call, ValueId scores, int64_t past) {
  const Shape shape = call.shape(scores);
  const ValueId latest =
      mapped(call, Function::add,
             {counting(call, 0, 2, shape[2]), call.constant(Tensor::from_integers({}, {past}))});
  return only_in_order(call, scores, counting(call, 1, 2, shape[3]), latest);
}

ValueId attention_weights(Context& call, ValueId scores) {
  if (call.rank(scores) != 4) throw Error("", "a mask or bias must have at most 4 axes");
  return call.emit_operator("Softmax", {scores}, kLatestOpset);
}

ValueId weighted_values(Context& call, ValueId weights, ValueId values) {
  return product_by_head(call, converted(call, weights, call.type(values)), values);
}

}  // namespace stridesim::graph
