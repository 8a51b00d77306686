#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

#include "studies/sweep/decision.hpp"

// A sweep's answer to its goal.
namespace stridesim::report {

/// The answer in words, then a table of the best design and the runners-up.
std::string decision_text(const studies::sweep::Sweep& sweep,
                          const studies::sweep::GoalDecision& decision);

/// An object with the fields that docs/sweeps.md lists.
nlohmann::ordered_json decision_json(const studies::sweep::Sweep& sweep,
                                     const studies::sweep::GoalDecision& decision);

}  // namespace stridesim::report
