#pragma once

#include <fmt/core.h>

#include <cmath>
#include <string>

#include "report/layout.hpp"
#include "studies/verdict.hpp"

// A figure's change from its baseline, for a sentence and for a table.
namespace stridesim::report {

/// The difference as a share of the baseline, without its sign: "1.25%".
template <typename Number>
std::string percent_apart(const studies::Change<Number>& figure) {
  if (figure.baseline == 0) return "n/a";
  const double percent = 100 * std::abs(static_cast<double>(figure.difference())) /
                         static_cast<double>(figure.baseline);
  return percent < 0.005 ? "under 0.01%" : fmt::format("{:.2f}%", percent);
}

/// "1.25% fewer".
template <typename Number>
std::string more_or_fewer(const studies::Change<Number>& count) {
  return percent_apart(count) + (count.difference() < 0 ? " fewer" : " more");
}

/// "+1.25%", "-40.00%", "12.5x", "=" or "no diff.".
template <typename Number>
std::string change_cell(const studies::Change<Number>& figure) {
  if (figure.value != figure.baseline && !figure.is_significant) return "no diff.";
  return change(figure.value, figure.baseline);
}

}  // namespace stridesim::report
