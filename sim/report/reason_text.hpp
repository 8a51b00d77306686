#pragma once

#include <string>

#include "studies/comparison.hpp"
#include "studies/verdict.hpp"

namespace stridesim::report {

/// Why the best lowering beats `reference`, or else why it costs nothing against the baseline of
/// `standing`. Empty if it does neither.
std::string reason_sentence(const studies::Comparison& comparison, const studies::Verdict& verdict,
                            const studies::Standing& standing);

}  // namespace stridesim::report
