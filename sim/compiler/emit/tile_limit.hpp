#pragma once

#include "compiler/steps/outline.hpp"

namespace stridesim::compiler {

/// A conv instruction for each tile, at the least.
int64_t conv_instructions(const ConvProblem& problem, const schedule::ConvPlan& plan);

/// Refuses a schedule whose tiles are both very many and very small. Emitting and simulating it
/// would take minutes, to time a design that nobody would build.
void require_tiles_within_limit(const Outline& outline, const schedule::Schedule& schedule,
                                const isa::Hardware& hardware);

}  // namespace stridesim::compiler
