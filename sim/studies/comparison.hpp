#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runner/result.hpp"
#include "stridesim/error.hpp"
#include "studies/checks/mismatch.hpp"
#include "studies/needs.hpp"

namespace stridesim::studies {

struct Variant {
  std::string name;
  runner::Result result;
  Needs needs;  ///< Empty for a baseline.
};

/// A lowering that cannot run the network on this hardware.
struct Refusal {
  std::string variant;
  std::string reason;
  Grounds grounds;
};

struct ValueCheck {
  double error = 0;      ///< The most that a variant drifts from the evaluator, as in Difference.
  double tolerance = 0;  ///< The user's limit on that, or else what is usual in the precision.
  bool has_limit = false;
  std::vector<Mismatch> mismatches;  ///< The first of each variant that has one.
  /// The variants that sum floats in another order. They are held to the evaluator, as the
  /// reference is, and to the reference only in what does not follow from those sums.
  std::vector<std::string> reordered;

  bool reorders(std::string_view variant) const {
    return std::ranges::count(reordered, variant) > 0;
  }
};

struct Comparison {
  std::vector<Variant> variants;  ///< `reference`, `reference-skip`, then at least one lowering.
  std::vector<Refusal> refusals;
  std::optional<ValueCheck> values;  ///< Absent if timing-only.
  bool has_groups = false;           ///< Some variant runs layers in stripes.

  const Variant& reference() const { return variants.at(0); }
  const Variant& reference_skip() const { return variants.at(1); }
  std::span<const Variant> lowered() const { return std::span(variants).subspan(2); }
  /// That of a lowering. They all have the same limits, which the references lack.
  const isa::Hardware& limited_hardware() const { return lowered().front().result.hardware; }
  /// `name` must be one that ran.
  const Variant& variant(std::string_view name) const {
    return variants.at(std::ranges::find(variants, name, &Variant::name) - variants.begin());
  }
  bool has_mismatch() const { return values && !values->mismatches.empty(); }
};

}  // namespace stridesim::studies
