#pragma once

#include "compiler/steps/outline.hpp"

// A batch of matrix products is a Conv with a group for each. Where the network computes both
// sides, it runs as a *stack*, the step `matmul`: one matrix after another, each anywhere in its
// tensor.
namespace stridesim::compiler {

/// Not matrices so small that several share the array, which takes them as groups.
bool suits_stack(const graph::Node& node, const graph::Graph& graph, const isa::Hardware& hardware);

/// Whether to compute the transposed product. `weights` is [matrix][column][depth], and the engine
/// takes weights with their columns adjacent. A cache of keys has its depth adjacent, so it is
/// better used as the input, where it lies, than transposed for a few rows.
bool is_better_transposed(const View& weights, int64_t rows, const graph::IntegerConv& integer);

/// The same arithmetic with the two operands exchanged, for so many output channels.
graph::IntegerConv exchanged(graph::IntegerConv integer, int64_t columns);

/// The operands are [matrix][row][depth], [matrix][column][depth] and [matrix][row][column]. The
/// caller adds the lists.
ConvWork stack_of(const View& input, const View& weights, const View& output,
                  const graph::Conv& conv);

/// Finds the chains in which the scores of one stack reach another through the vector unit, as in
/// attention, and arranges their steps so that a group can run them a few rows of a head at a time.
void arrange_chains(Outline& outline);

}  // namespace stridesim::compiler
