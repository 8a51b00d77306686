#pragma once

#include "graph/graph.hpp"
#include "isa/hardware/hardware.hpp"
#include "lowering/options.hpp"

namespace stridesim::lowering {

/// The type that the model's floats are run in; none when they keep their own. A quantised model
/// is int8 already, so its floats stay floats.
std::optional<ElementType> float_type(const graph::Graph& graph, const isa::Hardware& hardware,
                                      Precision precision);

/// Gives every float value the type that it has on the device, and each Conv operands of one
/// type. Refuses a precision that the array lacks.
void set_precision(graph::Graph& graph, const isa::Hardware& hardware, Precision precision);

}  // namespace stridesim::lowering
