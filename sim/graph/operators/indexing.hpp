#pragma once

#include "graph/operators/context.hpp"

namespace stridesim::graph {

/// Gather: x with `axis` replaced by the axes of `indices`, which may be data.
ValueId taken(Context& call, ValueId x, int64_t axis, ValueId indices);

/// GatherElements: each element of `indices` names a position along `axis` of x.
ValueId taken_along(Context& call, ValueId x, int64_t axis, ValueId indices);

/// As the Sort of x, in int64, but for rows of any length.
ValueId first_places(Context& call, ValueId x, const Sort& sort);

}  // namespace stridesim::graph
