#pragma once

#include "graph/graph.hpp"

namespace stridesim::lowering {

/// Marks the floats that must stay fp32 in an fp16 run, as mixed-precision training keeps them:
///  - a mask, and the scores from where they take it in until their Softmax;
///  - a scalar, a mask or a bound that fp16 cannot hold, and what follows from a large one;
///  - whole numbers on their way from, or to, an integer tensor, and the angles of sines.
/// It reads no input and no weights, so the cycles do not depend on those.
void keep_wide_values(graph::Graph& graph);

/// None if the file lacks the constant's elements.
std::optional<double> largest_finite_size(const graph::Value& constant);

}  // namespace stridesim::lowering
