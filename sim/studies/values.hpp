#pragma once

#include <optional>
#include <string_view>

#include "base/element.hpp"
#include "graph/graph.hpp"
#include "stridesim/tensor.hpp"

namespace stridesim::studies {

/// An element that is not what was expected.
struct WrongElement {
  Shape index;
  double value = 0;
  double expected = 0;
};

struct Difference {
  /// The largest error, as a share of the largest finite expected magnitude.
  double error = 0;
  std::optional<WrongElement> first_wrong;  ///< The first whose error is above the tolerance.
};

/// Compares two tensors of one shape; a tolerance of 0 asks for equality. +0 equals −0, and NaN
/// equals NaN. The largest expected magnitude is taken to be at least `least_magnitude`.
Difference difference(const Tensor& tensor, const Tensor& expected, double tolerance,
                      double least_magnitude = 0);

/// The size of an output whose terms do not happen to cancel: the median of its largest magnitude
/// over several evaluations, each with random signs on the float inputs.
double typical_magnitude(const graph::Graph& graph, const std::vector<Tensor>& inputs,
                         std::size_t output);

/// The error that rounding explains, when a run in `precision` gives an output of `type`.
double rounding_tolerance(std::string_view precision, ElementType type);

}  // namespace stridesim::studies
