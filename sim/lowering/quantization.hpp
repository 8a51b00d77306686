#pragma once

#include "graph/graph.hpp"

// A QDQ network wraps each float operator in DequantizeLinear and QuantizeLinear. These passes
// move the conversions into their neighbours, so that only integers pass between layers.
namespace stridesim::lowering {

/// Makes the readers of a dequantised tensor read its integers. A Conv whose input and weights are
/// both dequantised becomes an integer Conv with a real result.
void fold_dequantization(graph::Graph& graph);

/// Makes the producer of a tensor that is only quantised write the integers itself.
void fold_quantization(graph::Graph& graph);

/// The vector unit quantises in fp32. A quantisation that was not folded, and that divides in a
/// narrower type, first stores its quotient in that type.
void split_narrow_divisions(graph::Graph& graph);

/// Folds a Relu or Clip with a quantised result into the element-wise step before it. It changes no
/// value, so it must know the types: it runs once the precision is set.
void fold_quantized_clamps(graph::Graph& graph);

}  // namespace stridesim::lowering
