#pragma once

#include "isa/program/program.hpp"

namespace stridesim::isa {

/// Refuses figures of the network, such as a layer's work, that are negative or could overflow.
void check_claims(const Program& program);

}  // namespace stridesim::isa
