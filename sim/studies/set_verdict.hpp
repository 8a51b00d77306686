#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "studies/comparison.hpp"

// One verdict for the comparisons of several workloads on the same hardware.
namespace stridesim::studies {

/// One figure of a lowering, divided by the baseline's.
struct Ratios {
  std::vector<double> by_workload;
  // These two are over the workloads that have a layer to rewrite.
  double mean = 1;        ///< Geometric, so that a long network counts as much as a short one.
  std::size_t worst = 0;  ///< The workload with the greatest ratio.
};

/// One lowering against reference-skip, or against reference where that is faster.
struct SetStanding {
  Ratios cycles;
  Ratios energy;
};

struct SetVerdict {
  std::map<std::string, SetStanding> standings;  ///< Of the lowerings that run every workload.
  /// For those and the baselines, the area of the design that serves every workload.
  std::map<std::string, double> areas_mm2;
  /// The first of those lowerings, in a comparison's order, whose mean is within the noise of the
  /// least. One that gives wrong values is left out, unless they all do. Empty if none runs every
  /// workload.
  std::string best;
  std::vector<std::size_t> rewritten;   ///< The workloads that have a layer to rewrite.
  std::vector<std::size_t> mismatched;  ///< The workloads whose values do not match.
  bool has_values = true;               ///< On every workload.
};

SetVerdict set_verdict_of(std::span<const Comparison> comparisons);

}  // namespace stridesim::studies
