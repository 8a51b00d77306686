// Attention and its rotary position embedding.

#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/operators/building.hpp"
#include "graph/operators/indexing.hpp"
#include "graph/operators/products.hpp"
#include "graph/operators/table.hpp"

namespace stridesim::graph {
namespace {

/// Batch × heads × positions × features, from that or from batch × positions × (heads · features).
ValueId by_head(Context& call, ValueId x, const std::string& heads_name) {
  const int64_t heads = call.integer(heads_name, 0);
  const Shape shape = call.shape(x);
  if (shape.size() == 4) return x;
  if (shape.size() != 3 || heads < 1 || shape[2] % heads != 0) {
    throw Error("",
                fmt::format("an input ({}) must have 4 axes, or 3 and a '{}' that divides the last",
                            describe(shape), heads_name));
  }
  return transposed(call, call.reshape(x, {shape[0], shape[1], heads, shape[2] / heads}),
                    {0, 2, 1, 3});
}

/// Undoes that, if the first input needed it.
ValueId like_first_input(Context& call, ValueId y) {
  if (call.rank(call.input(0)) == 4) return y;
  const Shape shape = call.shape(y);
  return call.reshape(transposed(call, y, {0, 2, 1, 3}), {shape[0], shape[2], shape[1] * shape[3]});
}

/// The keys or the values, after those of the past. They are an output too.
ValueId with_past(Context& call, std::size_t position) {
  ValueId all = by_head(call, call.input(position), "kv_num_heads");
  if (call.has_input(position + 3)) {
    const ValueId past = call.input(position + 3);
    if (call.rank(past) != 4) throw Error("", "the past must have 4 axes");
    all = joined_along(call, 2, {past, all});
  }
  call.set_output(position, all);
  return all;
}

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

/// `scores` are in units of `unit`.
ValueId masked_scores(Context& call, ValueId scores, float unit) {
  const Shape shape = call.shape(scores);
  // Finite, as in onnxruntime, so that a row that is masked throughout gives no NaN.
  const ValueId never = call.coefficient(std::numeric_limits<float>::lowest());
  if (ValueId mask = call.optional_input(3); mask != kNoValue) {
    const bool is_flags = call.type(mask) == ElementType::boolean;
    const int64_t lacking = call.rank(mask) == 0 ? 0 : shape[3] - call.shape(mask).back();
    if (lacking > 0) {
      Pad end{Shape(call.rank(mask)), Shape(call.rank(mask)), is_flags ? 0 : Clamp{}.low};
      end.after.back() = lacking;
      mask = call.emit(end, {mask});
    }
    if (!is_flags && unit != 1)
      mask = mapped_in_fp32(call, Function::divide, {mask, call.coefficient(unit)});
    scores = is_flags ? mapped_in_fp32(call, Function::select, {mask, scores, never})
                      : mapped_in_fp32(call, Function::add, {scores, mask});
  }
  if (!call.flag("is_causal")) return scores;
  const int64_t past = call.has_input(4) ? call.shape(call.input(4))[2] : 0;
  if (shape[2] == 1 && shape[3] > past + 1) {
    call.warn(
        "is_causal hides the later keys from a single query too, as ONNX defines; onnxruntime "
        "does not, and gives other values");
  }
  const ValueId latest =
      mapped(call, Function::add,
             {counting(call, 0, 2, shape[2]), call.constant(Tensor::from_integers({}, {past}))});
  const ValueId seen = mapped(call, Function::less_equal, {counting(call, 1, 2, shape[3]), latest},
                              ElementType::boolean);
  return mapped_in_fp32(call, Function::select, {seen, scores, never});
}

ValueId attention(Context& call) {
  // These concern an output that is not given, and a Softmax that is in fp32 anyway.
  call.allow("qk_matmul_output_mode");
  call.allow("softmax_precision");
  const ValueId queries = by_head(call, call.input(0), "q_num_heads");
  const ValueId keys = with_past(call, 1);
  const ValueId values = with_past(call, 2);
  const float scale = call.real("scale", 1 / std::sqrt(static_cast<float>(call.shape(queries)[3])));
  const float cap = call.real("softcap", 0);
  if (cap < 0) throw Error("", "'softcap' must not be negative");
  const float unit = cap == 0 ? 1 : cap;
  const ValueId scaled =
      mapped(call, Function::multiply, {queries, call.coefficient(scale / unit)});
  // ONNX caps the scores after it masks them, so a masked score becomes −cap.
  ValueId scores = masked_scores(
      call, product_by_head(call, scaled, transposed(call, keys, {0, 1, 3, 2})), unit);
  if (cap != 0) {
    scores = mapped(call, Function::multiply,
                    {mapped_in_fp32(call, Function::tanh, {scores}), call.coefficient(cap)},
                    call.type(queries));
  }
  const ValueId weights = call.emit_operator("Softmax", {scores}, kLatestOpset);
  return like_first_input(
      call, product_by_head(call, converted(call, weights, call.type(values)), values));
}

ValueId rotary_embedding(Context& call) {
  const ValueId x = by_head(call, call.input(0), "num_heads");
  Shape shape = call.shape(x);
  const int64_t features = shape[3];
  const int64_t stated = call.integer("rotary_embedding_dim", 0);
  const int64_t turned = stated == 0 ? features : stated;
  if (turned < 2 || turned > features || turned % 2 != 0) {
    throw Error("", fmt::format("it cannot turn {} of {} features in pairs", turned, features));
  }
  // The two of a pair lie along an axis of their own.
  const int64_t pair_axis = call.flag("interleaved") ? 4 : 3;
  Shape pairs{shape[0], shape[1], shape[2], turned / 2};
  pairs.insert(pairs.begin() + pair_axis, 2);
  const auto angles = [&](std::size_t position) {
    ValueId table = call.input(position);
    if (call.has_input(3))
      table = taken(call, table, resolve_axis(0, call.rank(table)), call.input(3));
    Shape sizes = pairs;
    sizes[0] = call.rank(table) == 3 ? call.shape(table)[0] : 1;
    sizes[1] = sizes[pair_axis] = 1;
    return call.reshape(table, sizes);
  };
  const ValueId both = call.reshape(part_of(call, x, 3, 0, turned), pairs);
  const ValueId signs = call.coefficients(along(pair_axis, 5, 2), [] {
    return std::vector{-1.0, 1.0};
  });
  const ValueId sines = mapped_in_fp32(call, Function::multiply, {angles(2), signs});
  const ValueId crossed =
      mapped_in_fp32(call, Function::multiply, {flipped(call, both, pair_axis), sines});
  shape[3] = turned;
  ValueId y = call.reshape(mapped(call, Function::affine, {both, angles(1), crossed}), shape);
  if (turned < features)
    y = joined_along(call, 3, {y, part_of(call, x, 3, turned, features - turned)});
  return like_first_input(call, y);
}

}  // namespace

std::vector<Operator> attention_operators() {
  return {
      {"Attention",
       "With masks, shared heads, a past and softcap; no nonpad_kv_seqlen or output of the scores",
       attention},
      {"RotaryEmbedding", "Halves or interleaved pairs, with or without position_ids",
       rotary_embedding},
  };
}

}  // namespace stridesim::graph
