#pragma once

#include "studies/checks/inspection.hpp"
#include "studies/variants.hpp"

namespace stridesim::studies {

/// A variant that has run, with its digests.
struct Inspected {
  Plan plan;
  Inspection inspection;
};

/// The first element of the first tensor in which a variant is not exactly the reference. If their
/// digests differ, both run again to show those tensors. What follows from a reordered sum of
/// floats is passed over.
std::optional<Mismatch> first_difference(const graph::Graph& source,
                                         const std::vector<Tensor>& inputs,
                                         const Inspected& reference, const Inspected& variant);

}  // namespace stridesim::studies
