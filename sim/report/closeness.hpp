#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

#include "studies/sweep/decision.hpp"

// How close a sweep's answer is: its margins, and what wins if the estimates err.
namespace stridesim::report {

/// Empty if the goal has no limit, since an error that all designs share changes no rank.
std::string closeness_text(const studies::sweep::Sweep& sweep,
                           const studies::sweep::GoalDecision& decision);

/// An object with `closeness`, `margins`, `estimate_errors`, `if_too_low` and `if_too_high`.
nlohmann::ordered_json closeness_json(const studies::sweep::Sweep& sweep,
                                      const studies::sweep::GoalDecision& decision);

nlohmann::ordered_json margin_json(const studies::sweep::Sweep& sweep,
                                   const studies::sweep::Margin& margin);

}  // namespace stridesim::report
