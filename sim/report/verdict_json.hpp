#pragma once

#include <nlohmann/json_fwd.hpp>

#include "studies/comparison.hpp"
#include "studies/verdict.hpp"

namespace stridesim::report {

/// The `summary` of a comparison's JSON: its verdict in figures and in words.
nlohmann::ordered_json summary_json(const studies::Comparison& comparison,
                                    const studies::Verdict& verdict);

}  // namespace stridesim::report
