#pragma once

#include "graph/operators/context.hpp"

// The steps that every attention operator is made of. They work on tensors of batch × heads ×
// positions × features.
namespace stridesim::graph {

/// From that form, or from batch × positions × (heads · features). `name` is that of `heads`.
ValueId by_head(Context& call, ValueId x, int64_t heads, std::string_view name);
/// The same with the number of heads in the attribute `name`.
ValueId by_head(Context& call, ValueId x, const std::string& name);

/// Undoes that, if the call's first input needed it.
ValueId like_first_input(Context& call, ValueId y);

/// The keys or the values after those of `past`, which may be kNoValue.
ValueId after_past(Context& call, ValueId past, ValueId rows);

/// 1 / √features.
float usual_scale(Context& call, ValueId queries);
/// onnxruntime's attribute `scale`, where 0 stands for the usual one.
float stated_scale(Context& call, ValueId queries);

/// queries · keysᵀ · scale. Several heads of queries may share one of keys.
ValueId scores_of(Context& call, ValueId queries, ValueId keys, float scale);

/// cap · tanh(scores), for scores that are in units of `cap`.
ValueId capped_scores(Context& call, ValueId scores, float cap, ElementType type);

/// Keeps the scores where `seen` holds.
ValueId only_seen(Context& call, ValueId seen, ValueId scores);

/// Keeps them where one position is not after another. No mask of their size need then be stored.
ValueId only_in_order(Context& call, ValueId scores, ValueId earlier, ValueId later);

/// Hides from query i the keys after position `past` + i.
ValueId causal_scores(Context& call, ValueId scores, int64_t past);

/// The Softmax of each query's scores.
ValueId attention_weights(Context& call, ValueId scores);
ValueId weighted_values(Context& call, ValueId weights, ValueId values);

/// A rotary position embedding. The angles are [batch or 1 ×] positions × pairs.
struct Rotation {
  ValueId cosines = kNoValue;
  ValueId sines = kNoValue;
  int64_t features = 0;  ///< How many of the first are turned; 0 for all.
  bool interleaved = false;
};

/// The rows at `positions` of the tables that are the inputs at `first_table` and the next.
Rotation rotation_at(Context& call, std::size_t first_table, ValueId positions);
ValueId rotated(Context& call, ValueId x, const Rotation& rotation);

}  // namespace stridesim::graph
