#pragma once

#include <map>
#include <string>
#include <vector>

#include "studies/comparison.hpp"

// What a comparison shows, worked out once for the terminal, the JSON and the page.
namespace stridesim::studies {

/// A figure beside the same figure of a baseline.
template <typename Number>
struct Change {
  Number value = 0;
  Number baseline = 0;
  bool is_significant = false;  ///< If not, it is called no difference.

  Number difference() const { return value - baseline; }
  bool is_gain() const { return is_significant && value < baseline; }
};

/// One variant against one reference.
struct Standing {
  std::string baseline;
  int64_t noise_cycles = 0;
  Change<int64_t> cycles;
  /// Any difference here counts: the noise is that of a whole network, which would hide what a
  /// rewrite costs on a few small layers.
  Change<int64_t> rewritten_cycles;
  /// A rewrite changes what stays in SRAM, and so how the other layers are scheduled.
  Change<int64_t> other_cycles;
  Change<double> energy_pj;
  Change<double> area_mm2;
};

struct Standings {
  Standing reference;
  Standing reference_skip;
};

struct Verdict {
  std::vector<std::string> rewritten_layers;  ///< Those that need a lowering, in order.
  /// The fastest lowering and those within the noise of it, in the order of lowering::kMethods and
  /// then `auto`. One that gives wrong values is left out, unless they all do.
  std::vector<std::string> fastest;
  std::map<std::string, Standings> standings;  ///< Of every variant, by name.

  const std::string& best() const { return fastest.front(); }

  /// That is `reference-skip`, unless `reference` beats it beyond the noise.
  const Standing& against_faster(const std::string& variant) const {
    const Standings& both = standings.at(variant);
    return standings.at("reference").reference_skip.cycles.is_gain() ? both.reference
                                                                     : both.reference_skip;
  }
};

Verdict verdict_of(const Comparison& comparison);

}  // namespace stridesim::studies
