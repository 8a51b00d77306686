// ONNX's Attention, and the two that onnxruntime's optimiser makes of encoders.

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/operators/building.hpp"
#include "graph/operators/heads.hpp"
#include "graph/operators/products.hpp"
#include "graph/operators/table.hpp"

namespace stridesim::graph {
namespace {

/// The keys or the values, after those of the past. They are an output too.
ValueId with_past(Context& call, std::size_t output, ValueId rows, std::size_t past) {
  const ValueId all = after_past(call, call.optional_input(past), rows);
  call.set_output(output, all);
  return all;
}

int64_t past_length(Context& call, std::size_t position) {
  return call.has_input(position) ? call.shape(call.input(position)).end()[-2] : 0;
}

/// `scores` are in units of `unit`.
ValueId masked_scores(Context& call, ValueId scores, float unit) {
  const Shape shape = call.shape(scores);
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
    scores = is_flags ? only_seen(call, mask, scores)
                      : mapped_in_fp32(call, Function::add, {scores, mask});
  }
  if (!call.flag("is_causal")) return scores;
  const int64_t past = past_length(call, 4);
  if (shape[2] == 1 && shape[3] > past + 1) {
    call.warn(
        "is_causal hides the later keys from a single query too, as ONNX defines; onnxruntime "
        "does not, and gives other values");
  }
  return causal_scores(call, scores, past);
}

ValueId attention(Context& call) {
  // These concern an output that is not given, and a Softmax that is in fp32 anyway.
  call.allow("qk_matmul_output_mode");
  call.allow("softmax_precision");
  const ValueId queries = by_head(call, call.input(0), "q_num_heads");
  const ValueId keys = with_past(call, 1, by_head(call, call.input(1), "kv_num_heads"), 4);
  const ValueId values = with_past(call, 2, by_head(call, call.input(2), "kv_num_heads"), 5);
  const float scale = call.real("scale", usual_scale(call, queries));
  const float cap = call.real("softcap", 0);
  const float unit = cap == 0 ? 1 : cap;
  // ONNX caps the scores after it masks them, so a masked score becomes −cap.
  ValueId scores = masked_scores(call, scores_of(call, queries, keys, scale / unit), unit);
  scores = capped_scores(call, scores, cap, call.type(queries));
  return like_first_input(call, weighted_values(call, attention_weights(call, scores), values));
}

/// Where a mask of onnxruntime's shows a key. It holds flags, or each sequence's end, or each end
/// and then each start.
ValueId unpadded_keys(Context& call, ValueId mask, const Shape& scores) {
  const Shape shape = call.shape(require_integers(call, mask, "the mask"));
  const int64_t batch = scores[0];
  const auto below = [&](ValueId x, ValueId y) {
    return mapped(call, Function::less, {x, y}, ElementType::boolean);
  };
  if (shape.size() == 2 || shape.size() == 3) {
    const Shape aligned{shape[0], 1, shape.size() == 3 ? shape[1] : 1, shape.back()};
    return below(number(call, call.type(mask), 0), call.reshape(mask, aligned));
  }
  if (shape != Shape{batch} && shape != Shape{2 * batch}) {
    throw Error("", fmt::format("the mask ({}) must have 2 or 3 axes, or list {} or {} positions",
                                describe(shape), batch, 2 * batch));
  }
  const auto is_before = [&](int64_t first) {
    const ValueId bounds = call.reshape(part_of(call, mask, 0, first, batch), along(0, 4, batch));
    return below(counting(call, 3, 4, scores[3]), bounds);
  };
  // Not before the start, but before the end.
  return shape[0] == batch ? is_before(0) : below(is_before(batch), is_before(0));
}

struct PaddedAttention {
  ValueId queries;
  ValueId keys;
  ValueId values;
  ValueId mask;
  ValueId bias;
  int64_t past;
};

ValueId attend_to_unpadded(Context& call, const PaddedAttention& in) {
  ValueId scores = scores_of(call, in.queries, in.keys, stated_scale(call, in.queries));
  const Shape shape = call.shape(scores);
  const float penalty = call.real("mask_filter_value", -10000);
  if (in.mask != kNoValue) {
    const ValueId penalties = mapped_in_fp32(
        call, Function::select,
        {unpadded_keys(call, in.mask, shape), call.coefficient(0), call.coefficient(penalty)});
    scores = mapped_in_fp32(call, Function::add, {scores, penalties});
  }
  if (in.bias != kNoValue) scores = mapped_in_fp32(call, Function::add, {scores, in.bias});
  if (call.flag("unidirectional") && shape[2] > 1) {
    if (shape[3] != in.past + shape[2])
      throw Error("", "'unidirectional' needs as many new keys as queries");
    scores = causal_scores(call, scores, in.past);
  }
  return like_first_input(call, weighted_values(call, attention_weights(call, scores), in.values));
}

/// Queries, keys and values by head, each from its own columns of the weights.
std::vector<ValueId> projected_heads(Context& call) {
  const ValueId weights = call.input(1);
  if (call.rank(call.input(0)) != 3 || call.rank(weights) != 2) {
    throw Error("", "its input must have 3 axes, and its weights 2");
  }
  const int64_t columns = call.shape(weights)[1];
  const Shape widths = call.integers("qkv_hidden_sizes", Shape(3, columns / 3));
  check_length("qkv_hidden_sizes", widths.size(), 3);
  const auto fits = [&](int64_t width) { return width > 0 && width < columns; };
  if (!std::ranges::all_of(widths, fits) || widths[0] + widths[1] + widths[2] != columns) {
    throw Error("",
                fmt::format("{} columns cannot be split into [{}]", columns, joined(widths, ", ")));
  }
  std::vector<ValueId> parts;
  int64_t first = 0;
  for (const int64_t width : widths) {
    ValueId y = multiply_matrices(call, {call.input(0), part_of(call, weights, 1, first, width)});
    if (call.has_input(2)) {
      const ValueId bias = call.reshape(call.input(2), {columns});
      y = mapped(call, Function::add, {y, part_of(call, bias, 0, first, width)});
    }
    parts.push_back(by_head(call, y, "num_heads"));
    first += width;
  }
  return parts;
}

// Its past and its present hold the keys and the values along a first axis of 2.
ValueId packed_attention(Context& call) {
  call.require("do_rotary", 0);
  call.require("rotary_embedding_dim", 0);
  call.require("past_present_share_buffer", 0);
  std::vector<ValueId> parts = projected_heads(call);
  if (call.has_input(4) || call.has_output(1)) {
    Shape shape = call.shape(parts[1]);
    shape.insert(shape.begin(), 1);
    const ValueId rows =
        joined_along(call, 0, {call.reshape(parts[1], shape), call.reshape(parts[2], shape)});
    const ValueId present = with_past(call, 1, rows, 4);
    shape = call.shape(present);
    shape.erase(shape.begin());
    for (const int64_t i : {0, 1})
      parts[1 + i] = call.reshape(part_of(call, present, 0, i, 1), shape);
  }
  return attend_to_unpadded(call, {parts[0], parts[1], parts[2], call.optional_input(3),
                                   call.optional_input(5), past_length(call, 4)});
}

// Keys and values that are already by head have had their bias.
ValueId multi_head_attention(Context& call) {
  if (call.rank(call.input(0)) != 3) throw Error("", "the query must have 3 axes");
  std::vector<ValueId> parts;
  int64_t first = 0;
  for (std::size_t i = 0; i < 3; ++i) {
    ValueId x = call.input(i);
    if (call.has_input(3) && call.rank(x) == 3) {
      if (call.rank(call.input(3)) != 1) throw Error("", "the bias must have 1 axis");
      const int64_t width = call.shape(x)[2];
      x = mapped(call, Function::add, {x, part_of(call, call.input(3), 0, first, width)});
      first += width;
    }
    parts.push_back(by_head(call, x, "num_heads"));
  }
  return attend_to_unpadded(
      call, {parts[0], with_past(call, 1, parts[1], 6), with_past(call, 2, parts[2], 7),
             call.optional_input(4), call.optional_input(5), past_length(call, 6)});
}

}  // namespace

std::vector<Operator> attention_operators() {
  return {
      {"Attention",
       "With masks, shared heads, a past and softcap; no nonpad_kv_seqlen or output of the scores",
       attention},
      {"com.microsoft.Attention",
       "Projections and attention, with masks of 1 to 3 axes, a bias and a past; no do_rotary or "
       "shared buffer",
       packed_attention},
      {"com.microsoft.MultiHeadAttention",
       "Separate queries, keys and values, with masks, biases and a past; no shared buffer or "
       "output of the scores",
       multi_head_attention},
  };
}

}  // namespace stridesim::graph
