// onnxruntime's GroupQueryAttention: a decoder's causal attention, with its key-value cache.

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/operators/building.hpp"
#include "graph/operators/heads.hpp"
#include "graph/operators/table.hpp"

namespace stridesim::graph {
namespace {

/// Positions among the call's inputs.
struct GroupQuery {
  enum Input {
    kQuery,
    kKey,
    kValue,
    kPastKey,
    kPastValue,
    kLastPositions,
    kTotal,
    kCosines,
    kSines,
    kPositions,
    kBias,
    kSink
  };
};

/// Where the new tokens lie in their sequences.
struct TokenPlaces {
  int64_t tokens = 0;
  int64_t past = 0;              ///< The positions that the cache has room for.
  int64_t total = 0;             ///< The length of the longest sequence, with the new tokens.
  bool follow_past = false;      ///< They come just after the end of the cache.
  ValueId firsts = kNoValue;     ///< A list: one for all, or one for each sequence.
  ValueId positions = kNoValue;  ///< (Batch or 1) × tokens.
};

/// Queries, keys and values by head. Without keys, the first input holds all three.
std::vector<ValueId> grouped_heads(Context& call) {
  const ValueId x = call.input(GroupQuery::kQuery);
  if (call.rank(x) != 3) throw Error("", "the query must have 3 axes");
  if (call.has_input(GroupQuery::kKey)) {
    return {by_head(call, x, "num_heads"),
            by_head(call, call.input(GroupQuery::kKey), "kv_num_heads"),
            by_head(call, call.input(GroupQuery::kValue), "kv_num_heads")};
  }
  const int64_t heads = call.integer("num_heads", 0);
  const int64_t shared = call.integer("kv_num_heads", 0);
  if (std::min(heads, shared) < 1 || std::max(heads, shared) > call.shape(x)[2]) {
    throw Error("", fmt::format("{} does not hold {} and twice {} heads", describe(call.shape(x)),
                                heads, shared));
  }
  const ValueId all = by_head(call, x, heads + 2 * shared, "num_heads + 2 · kv_num_heads");
  return {part_of(call, all, 1, 0, heads), part_of(call, all, 1, heads, shared),
          part_of(call, all, 1, heads + shared, shared)};
}

TokenPlaces token_places(Context& call, int64_t batch, int64_t tokens) {
  const ValueId past = call.optional_input(GroupQuery::kPastKey);
  TokenPlaces places{tokens, past == kNoValue ? 0 : call.shape(past)[2]};
  const Shape total = call.input_integers("total_sequence_length", GroupQuery::kTotal);
  if (total.size() != 1 || total[0] < tokens || total[0] > places.past + tokens) {
    throw Error("", fmt::format("'total_sequence_length' must be one number from {} to {}", tokens,
                                places.past + tokens));
  }
  places.total = total[0];
  const ValueId last = call.reshape(
      require_integers(call, call.input(GroupQuery::kLastPositions), "'seqlens_k'"), {batch, 1});
  const auto whole_number = [&](int64_t n) {
    return call.constant(Tensor::from_integers({}, {n}));
  };
  // A prompt starts every sequence.
  const std::optional<Tensor> known = call.is_constant(last) ? call.elements(last) : std::nullopt;
  const bool are_longest = known && std::ranges::min(known->integers()) >= places.total - 1;
  places.follow_past = places.total == places.past + tokens && (are_longest || places.past == 0);
  ValueId first = whole_number(places.total - tokens);
  if (places.total > tokens && !places.follow_past) {
    const ValueId stated =
        mapped(call, Function::subtract, {last, whole_number(tokens - 1)}, ElementType::int64);
    first = mapped(call, Function::minimum,
                   {mapped(call, Function::maximum, {stated, whole_number(0)}), first});
  }
  places.firsts = call.reshape(first, {element_count(call.shape(first))});
  places.positions = mapped(call, Function::add, {counting(call, 1, 2, tokens), first});
  return places;
}

/// Puts `rows` in the cache, which is an output. Gives the part of it that a query can see.
ValueId cached_rows(Context& call, std::size_t output, ValueId rows, const TokenPlaces& places) {
  ValueId cache = call.optional_input(GroupQuery::kPastKey + output - 1);
  if ((cache == kNoValue ? 0 : call.shape(cache)[2]) != places.past) {
    throw Error("", "the past keys and values must be equally long");
  }
  const bool is_prompt = places.total == places.tokens;
  if (is_prompt && places.past <= places.tokens) {
    cache = rows;
  } else if (places.follow_past) {
    cache = after_past(call, cache, rows);
  } else {
    if (places.total > places.past) {
      Shape room = call.shape(cache);
      room[2] = places.total - places.past;
      cache = after_past(call, cache,
                         filled(call, room, Tensor::from_reals(call.type(cache), {}, {0})));
    }
    cache = call.emit(Overwrite{2}, {cache, rows, places.firsts});
  }
  call.set_output(output, cache);
  return is_prompt ? rows : part_of(call, cache, 2, 0, places.total);
}

/// A query sees its own position and those before it, up to `local_window_size` in all.
ValueId windowed_scores(Context& call, ValueId scores, const TokenPlaces& places) {
  const int64_t window = call.integer("local_window_size", -1);
  if (window == 0) throw Error("", "'local_window_size' must not be 0");
  const bool is_local = window > 0 && window < places.total;
  if (!is_local && places.tokens == 1 && places.follow_past) return scores;
  const ValueId own =
      call.reshape(places.positions, {call.shape(places.positions)[0], 1, places.tokens, 1});
  const ValueId keys = counting(call, 3, 4, places.total);
  scores = only_in_order(call, scores, keys, own);
  if (!is_local) return scores;
  const ValueId reach = number(call, ElementType::int64, static_cast<double>(window - 1));
  return only_in_order(call, scores, mapped(call, Function::subtract, {own, reach}), keys);
}

/// A sink is one more score, whose weight goes to no value.
ValueId weights_beside_sink(Context& call, ValueId scores) {
  const bool is_smooth = call.integer("smooth_softmax", 0) == 1;
  if (!is_smooth && !call.has_input(GroupQuery::kSink)) return attention_weights(call, scores);
  const Shape shape = call.shape(scores);
  ValueId sink = call.has_input(GroupQuery::kSink)
                     ? call.reshape(call.input(GroupQuery::kSink), along(1, 4, shape[1]))
                     : call.coefficient(0);
  sink = expanded(call, sink, {shape[0], shape[1], shape[2], 1});
  const ValueId all = call.emit_internal(Concat{3}, {scores, sink});
  return part_of(call, attention_weights(call, all), 3, 0, shape[3]);
}

/// Of a prompt's `position_ids` only the first counts, and the others follow it.
ValueId angle_positions(Context& call, const TokenPlaces& places) {
  if (!call.has_input(GroupQuery::kPositions)) return places.positions;
  const ValueId given = call.input(GroupQuery::kPositions);
  if (places.total > places.tokens) return given;
  const ValueId list = call.reshape(given, {element_count(call.shape(given))});
  return mapped(call, Function::add, {places.positions, part_of(call, list, 0, 0, 1)});
}

void rotate_new_tokens(Context& call, std::vector<ValueId>& parts, const TokenPlaces& places) {
  const bool interleaved = call.flag("rotary_interleaved");
  const ValueId positions = angle_positions(call, places);
  // Without do_rotary, the tables may be there, and mean nothing.
  for (const std::size_t table : {GroupQuery::kCosines, GroupQuery::kSines})
    call.optional_input(table);
  if (!call.flag("do_rotary")) return;
  Rotation rotation = rotation_at(call, GroupQuery::kCosines, positions);
  if (call.rank(rotation.cosines) != 3)
    throw Error("", "its tables and positions must have 2 axes");
  rotation.features = 2 * call.shape(rotation.cosines).back();
  rotation.interleaved = interleaved;
  for (const std::size_t i : {0, 1}) parts[i] = rotated(call, parts[i], rotation);
}

ValueId group_query_attention(Context& call) {
  call.require("qk_output", 0);
  for (const std::size_t past : {GroupQuery::kPastKey, GroupQuery::kPastValue}) {
    if (call.has_input(past) && call.rank(call.input(past)) != 4)
      throw Error("", "the past must have 4 axes");
  }
  std::vector<ValueId> parts = grouped_heads(call);
  const Shape shape = call.shape(parts[0]);
  const TokenPlaces places = token_places(call, shape[0], shape[2]);
  rotate_new_tokens(call, parts, places);
  const ValueId keys = cached_rows(call, 1, parts[1], places);
  const ValueId values = cached_rows(call, 2, parts[2], places);
  const float cap = call.real("softcap", 0);
  ValueId scores =
      scores_of(call, parts[0], keys, stated_scale(call, parts[0]) / (cap == 0 ? 1 : cap));
  scores = capped_scores(call, scores, cap, call.type(parts[0]));
  if (call.has_input(GroupQuery::kBias)) {
    scores = mapped_in_fp32(call, Function::add, {scores, call.input(GroupQuery::kBias)});
  }
  const ValueId weights = weights_beside_sink(call, windowed_scores(call, scores, places));
  return like_first_input(call, weighted_values(call, weights, values));
}

}  // namespace

std::vector<Operator> group_query_operators() {
  return {
      {"com.microsoft.GroupQueryAttention",
       "Packed or separate inputs, a cache that grows or has room, rotation, softcap, a window, a "
       "bias and sinks; no output of the scores",
       group_query_attention},
  };
}

}  // namespace stridesim::graph
