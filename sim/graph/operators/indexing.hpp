#pragma once

#include "graph/operators/context.hpp"

namespace stridesim::graph {

/// Gather: x with `axis` replaced by the axes of `indices`, which may be data.
ValueId taken(Context& call, ValueId x, int64_t axis, ValueId indices);

/// GatherElements: each element of `indices` names a position along `axis` of x.
ValueId taken_along(Context& call, ValueId x, int64_t axis, ValueId indices);

/// `cache` with `rows` at `positions` along `axis`: a list of int64, one for each of the rows.
ValueId with_rows_replaced(Context& call, ValueId cache, ValueId rows, int64_t axis,
                           ValueId positions);

/// The same where `positions` is a matrix: one list for each entry of the batch, or one for all.
ValueId with_rows_replaced_by_batch(Context& call, ValueId cache, ValueId rows, int64_t axis,
                                    ValueId positions);

}  // namespace stridesim::graph
