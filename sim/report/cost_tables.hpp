#pragma once

#include <string>

#include "studies/comparison.hpp"
#include "studies/verdict.hpp"

// Each variant's cycles and DRAM bytes against both references, as tables for a terminal.
namespace stridesim::report {

/// A row for each variant, with its changes from the reference of the verdict's headline.
std::string variant_table(const studies::Comparison& comparison, const studies::Verdict& verdict);

/// After a blank line, the few rewritten layers in which the references and the best lowering
/// differ most. Empty if none differs by more than the noise.
std::string costliest_layers(const studies::Comparison& comparison,
                             const studies::Verdict& verdict);

/// For the whole network, the rewritten layers together, and the other layers.
std::string network_cost_table(const studies::Comparison& comparison,
                               const studies::Verdict& verdict);

/// For each rewritten layer under a caption or, if there are many, for the slowest few.
std::string layer_cost_table(const studies::Comparison& comparison,
                             const studies::Verdict& verdict);

}  // namespace stridesim::report
