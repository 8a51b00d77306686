#pragma once

#include "compiler/steps/outline.hpp"
#include "isa/program/program.hpp"

namespace stridesim::compiler {

/// The program for a schedule of a lowered graph and its outline. It decides nothing but addresses
/// and waits. Leaves the program's workload, lowering and precision to the caller.
isa::Program emit(const graph::Graph& lowered, const Outline& outline,
                  const schedule::Schedule& schedule, const isa::Hardware& hardware);

}  // namespace stridesim::compiler
