#pragma once

#include <vector>

#include "studies/comparison.hpp"
#include "studies/run.hpp"

namespace stridesim::studies {

struct CompareOptions {
  int64_t workers = 0;              ///< 0 for all cores.
  std::optional<double> tolerance;  ///< A limit on ValueCheck::error.
  /// If not, a variant's result has only its outputs, and its needs are not sought. That more than
  /// halves a tiny network's time.
  bool with_figures = true;
};

/// Every lowering that rewrites, less those for limits that the hardware lacks.
std::vector<Lowering> rewriting_lowerings(const isa::Hardware& hardware = {});

/// Runs the untransformed network on both kinds of native hardware, without limits, and each of
/// `lowerings` (in place of the target's own) on the target's, on all cores, less the stride logic
/// that makes no difference to each. Given inputs, it checks the values. Refuses the request if the
/// hardware refuses a reference or every lowering.
Comparison compare(const graph::Graph& source, const Target& target,
                   const std::vector<Lowering>& lowerings, const runner::RunOptions& options,
                   const CompareOptions& how = {});

}  // namespace stridesim::studies
